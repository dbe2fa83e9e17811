#!/usr/bin/env bash
# on_loopback.sh COMMAND...: runs it on a host of its own that has only loopback, where the user may
# make one. mpirun and srun listen on every interface that they find.
set -euo pipefail

# With 127.0.0.1 as the only address, glibc resolves no name for Slurm.
prepare='ip link set lo up && ip address add 127.0.0.2/8 dev lo && hostname localhost'
unshare --net --uts sh -c "$prepare" 2>/dev/null || exec "$@"
# Open MPI 4 would pass over loopback.
export MODEX_TEST_OWN_NETWORK=1 OMPI_MCA_oob_tcp_if_include=lo
exec unshare --net --uts sh -c "$prepare"' && exec "$@"' - "$@"

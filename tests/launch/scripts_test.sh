#!/usr/bin/env bash
# The launch scripts' own logic: usage errors, getting a package manager where there is none, choosing
# between the CPU and CUDA, mpirun's options, slurm/'s checks, and what a bundle does on its host.
set -euo pipefail
launch=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../launch" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset MPICC MPIRUN MODEX_MPI MODEX_SITE MODEX_BUILD MODEX_CUDA MODEX_PYTHON CONDA_OVERRIDE_CUDA

# expect STATUS TEXT COMMAND...
expect() {
  local status=0 output
  output=$("${@:3}" 2>&1) || status=$?
  if [[ $status != "$1" || $output != *"$2"* ]]; then
    echo "FAILED: ${*:3} gave status $status and: $output"
    exit 1
  fi
}

expect 2 "-n takes a number of ranks" "$launch/run" -n 0 train
expect 2 "-n takes a number of ranks" "$launch/run" -n
expect 2 "--restarts takes a number, 0 or more, not '-1'" "$launch/run" --restarts -1 train
expect 2 "--restarts is for train, update and study" "$launch/run" --restarts 1 eval
expect 2 "usage" "$launch/setup" --fast
expect 2 "usage" "$launch/setup" --cuda --fast
expect 2 "MODEX_CUDA takes 0, 1 or auto, not 'yes'" env MODEX_CUDA=yes "$launch/run" train
expect 2 "--hostfile takes a readable file" "$launch/run" --hostfile
expect 2 "not '$work/absent'" "$launch/run" -n 2 --hostfile "$work/absent" train
expect 2 "-n takes a number of ranks" "$launch/run" --hostfile /dev/null -n two train
expect 2 "usage" "$launch/setup" --mpi=mine
expect 2 "MODEX_MPI takes pinned or site, not 'mine'" env MODEX_MPI=mine "$launch/run" train
expect 2 "there is no absent-cc to run: load the site's MPI" env MPICC=absent-cc "$launch/setup" --mpi=site
expect 1 "cannot build an MPI program" env MPICC="$(type -P false)" "$launch/setup" --cuda --mpi=site
expect 2 "usage" "$launch/install"
expect 2 "usage" "$launch/install" --cuda --fast
expect 2 "a FOLDER that exists" "$launch/package" "$work/absent"
expect 2 "usage" "$launch/bundle" --data
expect 2 "usage" "$launch/bundle" "$work/absent/bundle.sh"
expect 2 "no corpus" "$launch/bundle" --data "$work/absent"

# A machine with the basic tools but no conda.
mkdir "$work/bin"
for tool in bash sh dirname sha256sum cut mkdir curl chmod mv rm touch uname flock cat; do
  ln -s "$(command -v "$tool")" "$work/bin/"
done
install_with() {
  # shellcheck disable=SC2016
  PATH=$work/bin MODEX_CACHE="$work/my cache" MODEX_MICROMAMBA_URL=file://$work/$1 \
    bash -c 'source "$0"; ensure_environment "$1" && echo "have $prefix"' \
    "$launch/common.sh" "${2:-environment}"
}

expect 1 "cannot fetch micromamba" install_with absent
expect 0 "" test ! -e "$work/my cache/bin/micromamba"

cat >"$work/manager" <<'SCRIPT'
#!/usr/bin/env bash
[[ $1 == --version ]] || { mkdir -p "$4" && echo "$* cuda=$CONDA_OVERRIDE_CUDA" >>"$MODEX_CACHE/calls"; }
SCRIPT
chmod +x "$work/manager"
sed -i "1s|.*|#!$work/bin/bash|" "$work/manager"
expect 0 "have $work/my cache/envs/environment-" install_with manager
expect 0 "have" install_with manager
expect 0 "" test "$(grep -c 'env create' "$work/my cache/calls")" = 1
expect 0 "installing environment-cuda.yml" install_with manager environment-cuda
expect 0 "environment-cuda.yml cuda=13.0" cat "$work/my cache/calls"

# stand_in NAME: a program on that machine, from standard input.
stand_in() {
  { echo "#!$work/bin/bash" && cat; } >"$work/bin/$1"
  chmod +x "$work/bin/$1"
}
# gpu DRIVER CAPABILITY
gpu() {
  stand_in nvidia-smi <<SCRIPT
case \$1 in
  -L) echo "GPU 0: Stand-in (UUID: GPU-0)" ;;
  --query-gpu=driver_version) printf '%s\n' $1 $1 ;;
  --query-gpu=compute_cap) printf '%s\n' $2 $2 ;;
esac
SCRIPT
}
# choice [VARIABLE=VALUE...]
choice() {
  # shellcheck disable=SC2016
  env PATH="$work/bin" "$@" bash -euc 'source "$0"; choose_environment; use_local_mpi
    echo "$environment in ${build##*/}, $(sh -c "echo \$MODEX_CUDA \$NCCL_SOCKET_IFNAME")"' "$launch/common.sh"
}
cpu="environment in build, 0 lo" cuda="environment-cuda in build-cuda, 1 lo"
expect 0 "$cpu" choice
expect 0 "$cuda" choice MODEX_CUDA=1
stand_in nvidia-smi <<<'echo "NVIDIA-SMI has failed"; exit 9'
expect 0 "$cpu" choice
gpu 580.65.06 9.0
expect 0 "$cuda" choice
expect 0 "$cpu" choice MODEX_CUDA=0
expect 0 "environment-cuda in mine" choice MODEX_BUILD=/mine
expect 0 "environment in build-site-mpi" choice MODEX_MPI=site MODEX_CUDA=0
expect 0 "environment-cuda in build-cuda-site-mpi" choice MODEX_MPI=site
# The real launch/setup, with the building left out.
mkdir -p "$work/copy"
cp -r "$launch" "$launch"/../environment*.yml "$work/copy"
echo 'ensure_built() { :; }' >>"$work/copy/launch/common.sh"
built() { PATH=$work/bin "$work/copy/launch/setup" "$@" 2>&1 | grep -o 'build[a-z-]*/modex' | paste -sd' '; }
expect 0 "" test "$(built)" = "build-cuda/modex build/modex"
expect 0 "" test "$(built --cuda)" = "build-cuda/modex"
gpu 580.65.06 12.0
expect 0 "$cuda" choice
gpu 580.65.06 7.0
expect 0 "compute capability 7.0, and CUDA 13 needs 7.5" choice
expect 0 "$cpu" choice
gpu 550.54.15 9.0
expect 0 "driver is 550.54.15, and CUDA 13 needs 580 or later. Using the CPU" choice
expect 0 "$cpu" choice
expect 0 "needs 580 or later"$'\n'"$cuda" choice MODEX_CUDA=1

# launch/run with a site's mpirun that shows what it was given.
site=$work/copy/build-site-mpi
mkdir -p "$site/site-mpi"
stand_in mpirun <<'SCRIPT'
[[ $1 != --version ]] || { echo "$FAMILY" && exit; }
echo "$* btl=$OMPI_MCA_btl nccl=$NCCL_SOCKET_IFNAME input=$(cat)"
exit 3
SCRIPT
mv "$work/bin/mpirun" "$site/site-mpi"
touch "$work/my hosts"
# site_run FAMILY ARGS...
site_run() {
  env -i PATH="$PATH" HOME="$work" MODEX_CUDA=0 MODEX_MPI=site HF_TOKEN=secret FAMILY="$1" \
    "$work/copy/launch/run" "${@:2}" <<<text
}
for command in train predict; do
  expect 3 "none -n 2 $site/modex $command btl=self,vader nccl=lo input=text" site_run "Open MPI" -n 2 $command
done
expect 3 "--hostfile $work/my hosts --bind-to none -x HF_TOKEN -x MODEX_CUDA -x MODEX_FAILURE_FILE -x MODEX_MPI $site/modex train btl= nccl= " \
  site_run "Open MPI" --hostfile "$work/my hosts" train
expect 3 "-machinefile $work/my hosts -n 1 $site/modex train" site_run HYDRA -n 1 --hostfile "$work/my hosts" train

# When it restarts. This mpirun runs its last argument, with `report` for what a rank would tell.
stand_in mpirun <<'SCRIPT'
[[ $1 != --version ]] || { echo "Open MPI" && exit; }
report() { printf '%s\n' "$@" >>"$MODEX_FAILURE_FILE"; }
echo -n "start "
eval "${*: -1}"
SCRIPT
mv "$work/bin/mpirun" "$site/site-mpi"
# starts SCRIPT: how often it ran, and the status.
starts() {
  site_run "" -n 2 --restarts 1 train "$1" 2>/dev/null || echo "then $?"
}
# shellcheck disable=SC2016
{
  for loss in 'exit 137' 'report started; exit 14' 'report started "lost 1"; exit 1'; do
    expect 0 "" test "$(starts "$loss")" = "start start then ${loss##* }"
  done
  expect 0 "" test "$(starts 'report started')" = "start start then 1"
  expect 0 "" test "$(starts 'report started "finished 0"')" = "start "
  expect 0 "" test "$(starts 'report started "finished 0" "lost 1"; exit 1')" = "start "
  for other in 'exit 213' 'report started; exit '{1,75,143} \
    'report started "error 2"; exit 2' 'report started "lost 1" "error 1"; exit 1'; do
    expect 0 "" test "$(starts "$other")" = "start then ${other##* }"
  done
  expect 0 "" test "$(starts 'report started; kill -TERM $PPID; sleep 0.5; exit 137')" = "start then 137"
  # A launcher that hangs after a failure is ended, whatever the command.
  hang='report started "error 2"; trap "" TERM; exec sleep 100'
  (cd "$work" && expect 2 start site_run "" --hostfile "my hosts" eval "$hang") &
  expect 0 "" test "$(starts "$hang")" = "start then 2"
  wait $!
}

# A program that loads another libmpi than the site's.
echo "$work/manager" >"$site/site-mpi/library"
check_loading() {
  stand_in ldd <<<"printf '\tlibmpi.so.40 => %s (0x7f)\n' '$1'"
  # shellcheck disable=SC2016
  PATH=$work/bin:$PATH MODEX_MPI=site bash -c 'source "$0"; use_build 0; check_site_mpi' "$work/copy/launch/common.sh"
}
expect 0 "" check_loading "$work/manager"
expect 1 "loads $work/my hosts instead of $work/manager" check_loading "$work/my hosts"

# slurm/submit, with an sbatch that shows what it was given.
cp -r "$launch/../slurm" "$work/copy"
stand_in sbatch <<<'echo "$*"'
echo 'all_jobs=(--account=a) cpu_jobs=(--partition=c) gpu_jobs=(--partition=g) launcher=srun' >"$work/site"
printf '# none\n\r\nseed=1\n\n seed=2' >"$work/lines"
submit() { PATH=$work/bin:$PATH MODEX_SITE=$work/site "$work/copy/slurm/submit" "$@"; }
config=$launch/../configs/quickstart.yaml
expect 2 "usage" submit tpu
expect 2 "run launch/setup --cuda on the login node" submit gpu "$config" --out run
MODEX_MPI=site expect 2 "run launch/setup --mpi=site on the login node" submit cpu "$config" --out run
mkdir "$work/copy"/build{,-cuda}
for folder in build build-cuda; do cp "$work/manager" "$work/copy/$folder/modex"; done
expect 2 "needs --out" submit cpu "$config" --out
expect 2 "no config at 'absent'" submit cpu absent --out run
expect 2 "has no line of overrides" submit array "$config" "$work/my hosts" --out run
expect 0 "--account=a --partition=g --time=9 $work/copy/slurm/gpu.sbatch" submit --time=9 gpu "$config" --out run
expect 0 "--partition=c --array=3,5 --gpus-per-node=0" submit --gpus-per-node=0 array "$config" "$work/lines" --out run

# The acceptance job's comparison. compare STEP:LOSS:NORM...: a run against 1:2:3 2:2:3.
compare() {
  metrics() { printf '%s\n' "$@" | sed -E 's/(.*):(.*):(.*)/{"step":\1,"loss":\2,"grad_norm":\3}/'; }
  awk -v steps=2 -v tolerance=1e-3 -f "$launch/../slurm/compare.awk" <(metrics "$@") <(metrics 1:2:3 2:2:3)
}
expect 0 "2 steps differ by at most 5.0e-04" compare 1:2:3 2:2.001:3e0
expect 1 "differ by at most 1.0e+00" compare 1:2:6 2:2:3
expect 1 "step 2 is missing" compare 1:2:3 1:2:3
expect 1 "does not have 2 steps" compare 1:2:3
expect 1 "no finite loss" compare 1:2:3 2:null:3

# A bundle of stand-ins, on a host whose Python only names its wheel.
bundle="$work/my bundle"
mkdir -p "$bundle"/{launch,bin,build}
cp "$launch"/{local,signals}.sh "$launch"/offline/{check,run,host.sh,steps.sh} "$bundle/launch"
echo 2.11.0+cu130 >"$bundle/torch-version"
echo test >"$bundle/revision"
stand_in python3 <<'SCRIPT'
case $* in
  *find_spec*) echo "${WHEEL:-2.11.0+cu130} /site packages" ;;
  *device_count*) echo 1 ;;
  *) echo "$*" ;;
esac
SCRIPT
stand_in mpirun <<'SCRIPT'
echo "$* with $LD_LIBRARY_PATH"
[[ $* != *"${BROKEN:-never}"* ]]
SCRIPT
mv "$work/bin/mpirun" "$bundle/bin"
on_host() { env PATH="$work/bin:$PATH" "$@"; }

expect 1 "needs 580 or later; --cpu rehearses" on_host "$bundle/launch/check"
stand_in nvidia-smi <<<'exit 9'
expect 1 "finds no GPU; --cpu rehearses" on_host "$bundle/launch/check"
gpu 580.65.06 9.0
expect 2 "the options are" on_host "$bundle/launch/check" --ranks 0
expect 2 "is not empty" on_host "$bundle/launch/check" --out "$bundle"
expect 1 "needs torch 2.11.0+cu130, but python3 has 2.11.0+cpu" on_host WHEEL=2.11.0+cpu "$bundle/launch/run"
expect 1 "false has no PyTorch" on_host MODEX_PYTHON=false "$bundle/launch/run"
expect 0 "-n 2 $bundle/build/modex plan with /site packages/torch/lib" on_host "$bundle/launch/run" -n 2 plan
expect 0 "-n 2 $bundle/build/modex train with" on_host "$bundle/launch/run" -n 2 train
expect 0 "0 steps failed" on_host "$bundle/launch/check" --out "$work/good"
expect 0 "-n 2 $bundle/build/rank_tests --device=cuda --precision=bf16" cat "$work/good/tests-bf16-2.out"
expect 0 "--communicator=nccl" cat "$work/good/tests-fp32-2.out"
expect 0 "--batch-size 1024" cat "$work/good/summary.txt"
expect 1 "2 steps failed" on_host BROKEN=fp32 "$bundle/launch/check" --out "$work/bad"
expect 0 "--batch-size 128" cat "$work/bad/summary.txt"
# shellcheck disable=SC2016
expect 0 "FAILED: out of time" bash -c 'source "$0"; start_steps "$1" 100; step stuck 2 sleep 60' \
  "$launch/offline/steps.sh" "$work"
echo "the launch scripts behave"

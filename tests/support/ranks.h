#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "parallel/mpi/session.h"

// For the tests that run under mpirun, where every rank runs every test.
namespace modex {

MpiSession& session();
Communicator& world();
/// What takes the place of the real communicator in this test program, if anything does.
std::unique_ptr<Communicator> make_stand_in_world();
/// A world of this rank only, to compute what one rank would.
Communicator& alone();

/// The replica counts worth trying: on 4 ranks, 2 is the 2x2 layout; on 3, its groups are uneven.
std::vector<int> replica_counts();

/// A new folder that all ranks see.
std::filesystem::path shared_folder();

/// Fails on rank 0 unless every rank passes the same bytes.
void expect_same_on_all_ranks(const std::string& bytes, const std::string& what);

}  // namespace modex

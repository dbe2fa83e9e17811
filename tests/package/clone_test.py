"""Installs from a clone of the working tree, removes the clone, and uses the installation."""

import os
import shutil
import sys
import unittest
from pathlib import Path

from support import BUILD, PINNED, SOURCE, enter_empty_folder, output_of, train_and_predict

SKIPPED = 77


def tracked_files(repository: Path) -> list[str]:
    """Outside a git checkout, those that git would add."""
    if (SOURCE / ".git").exists():
        listing = output_of("git", "-c", "safe.directory=*", "-C", SOURCE, "ls-files", "-z")
    else:
        git = ("git", "-C", SOURCE, f"--git-dir={repository}/.git", f"--work-tree={SOURCE}")
        listing = output_of(*git, "ls-files", "-z", "--others", "--exclude-standard")
    files = (SOURCE / name for name in listing.split("\0"))
    return [str(f.relative_to(SOURCE)) for f in files if f.is_file() and BUILD not in f.parents]


def publish(repository: Path) -> str:
    """Commits the files as they are now, and returns the URL."""
    output_of("git", "init", "--quiet", repository)
    for name in tracked_files(repository):
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SOURCE / name, repository / name)
    git = ("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost")
    output_of(*git, "add", "--force", ".")
    output_of(*git, "commit", "--quiet", "--message", "The working tree")
    return repository.as_uri()


class CloneTest(unittest.TestCase):
    def test_a_clone_installs_packs_trains_and_predicts(self) -> None:
        folder = enter_empty_folder(type(self))
        # ccache knows the compiled files only if the way from the build to the source is the same.
        mirror = folder / "mirror"
        clone, build = (mirror / path.relative_to("/") for path in (SOURCE, BUILD))
        output_of("git", "clone", "--quiet", publish(folder / "origin"), clone)
        with (clone / "launch/common.sh").open("a") as common:
            common.write("cmake_options=(-DMODEX_TESTS=OFF)\n")

        log = folder / "ccache.log"
        cuda = str(int((PINNED / "bin/nvcc").exists()))
        settings = {"MODEX_BUILD": build, "MODEX_CUDA": cuda, "CCACHE_STATSLOG": log}
        output_of(clone / "launch/install", "prefix", **settings)
        outcomes = log.read_text().split()
        hits = sum(outcome.endswith("_cache_hit") for outcome in outcomes)
        print(f"ccache: {hits} hits, {outcomes.count('cache_miss')} misses")
        archive = output_of(clone / "launch/package", **settings).strip()
        self.assertIn("/bin/modex\n", output_of("tar", "-tf", archive))

        shutil.rmtree(mirror)
        shutil.rmtree(folder / "origin")
        train_and_predict(folder / "prefix", folder / "run")


if __name__ == "__main__":
    if os.environ.get("MODEX_TEST_CLONE") != "1" or not PINNED:
        print("it needs MODEX_TEST_CLONE=1, and a build in a pinned environment")
        sys.exit(SKIPPED)
    # A git hook's variables would lead to the checkout's own repository.
    for variable in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[variable]
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull)
    unittest.main(verbosity=2)

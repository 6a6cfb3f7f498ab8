#!/bin/sh
# Commits, a merge, threaded packing and a clone.
set -eu
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_NAME=author GIT_AUTHOR_EMAIL=author@example.org
export GIT_COMMITTER_NAME=author GIT_COMMITTER_EMAIL=author@example.org
export GIT_AUTHOR_DATE='1600000000 +0000' GIT_COMMITTER_DATE='1600000000 +0000'

git init -q -b main origin
cd origin
for number in 1 2 3 4; do
    seq "$number" 3000 >numbers
    git add numbers
    git commit -q -m "Start at $number"
done
git checkout -q -b tripwire HEAD~2
echo last >>numbers
git commit -q -a -m 'Add a line'
git merge -q -m Merge main
git -c pack.threads=2 gc -q

cd ..
git clone -q --no-local origin copy
git -C copy fsck
git -C copy --no-pager log --all --stat

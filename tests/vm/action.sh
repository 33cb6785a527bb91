#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The GitHub Action and the manual's workflow, by actionlint. vm/hosts runs the action's script.
# host
. tests/vm/lib/suite.sh

PATH=$PWD/build/conda/actionlint/bin:$PATH

# actionlint reads an action through a workflow that uses it, and only if it is a local one.
lint() {
	rm -rf "$scratch/project"
	mkdir -p "$scratch/project/.git"
	cp -r .github "$scratch/project"
	# shellcheck disable=SC2016 # these are no expansions
	sed -n '/^```yaml$/,/^```$/{/^```/!p}' Documentation/ci.md |
		sed -E 's|uses: \S+/(\.github/actions/vm)@\S+|uses: ./\1|' \
			>"$scratch/project/.github/workflows/manual.yml"
	grep -q actions/vm "$scratch/project/.github/workflows/manual.yml"
	cd "$scratch/project"
	actionlint
	sed -i 's/^  run:$/  script:/' .github/actions/vm/action.yml
	exits 1 actionlint
	contains "$output" 'input "run" is not defined'
}

if command -v actionlint >/dev/null; then
	check "actionlint passes them, and does read the action" lint
else
	skip actionlint "it is not installed, and there is no micromamba to fetch it"
fi
finish

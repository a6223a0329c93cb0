#!/bin/bash
# Builds nicaff, and shows each GPU's first NIC without and with the plugin.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/common.sh

need "${build_packages[@]}" "${simulator_packages[@]}"
step "Building"
build demo
PATH=$build_dir/demo/prefix/bin:$PATH
plugin_dir=$build_dir/demo/prefix/lib/libfabric
on_node=(env)

list_gpus() {
	"${on_node[@]}" fi_affinity map | awk '!/^#/ { print $1 }'
}

# first_nic [VARIABLE=VALUE...]
first_nic() {
	"${on_node[@]}" env "$@" fi_info -p verbs |
		awk '$1 == "domain:" && !seen++ { print $2 }'
}

if ! first_nic >/dev/null 2>&1 || ! list_gpus >/dev/null 2>&1; then
	step "This machine lacks GPUs or RDMA NICs, so this is a simulated DGX A100"
	on_node=(test/nodesim/nodesim test/nodes/nvidia-dgx-a100.json)
	"${on_node[@]}" true
fi

step "The first NIC in fi_info -p verbs"
printf '%-16s %-16s %s\n' GPU "without nicaff" "with nicaff"
for gpu in $(list_gpus); do
	printf '%-16s %-16s %s\n' "$gpu" \
		"$(first_nic FI_VERBS_NIC_AFFINITY_POLICY=off)" \
		"$(first_nic FI_VERBS_NIC_AFFINITY_POLICY=auto \
			FI_VERBS_AFFINITY_DEVICE="pci:$gpu" \
			FI_PROVIDER_PATH="${FI_PROVIDER_PATH:+$FI_PROVIDER_PATH:}$plugin_dir")"
done

step "fi_affinity show"
"${on_node[@]}" fi_affinity show

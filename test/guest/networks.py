"""The networks between the two guests.  One replaces another without a reboot."""
from dataclasses import dataclass, field, replace

KERNEL_DEFAULTS = {"arp_ignore": 0, "arp_filter": 0, "rp_filter": 0, "accept_local": 0}

# In these, {node} is the node's number and {rail} the rail's.
ON_ONE_SUBNET = ("address add 10.0.0.{node}{rail}/24 dev nic{rail}",)
ON_A_SUBNET_EACH = ("address add 10.0.{rail}.{node}/24 dev nic{rail}",)
TABLE_FOR_EACH_RAIL = ("route add 10.0.{rail}.0/24 dev nic{rail} table 10{rail}",
                       "route add default via 10.0.{rail}.254 dev nic{rail} table 10{rail}",
                       "rule add pref 10{rail} from 10.0.{rail}.{node} table 10{rail}")

# Where any NIC may answer ARP for any address, stock passes only if the right one is quicker.
RIGHT_NIC_ANSWERS = ("neighbour add 10.0.0.{peer}{rail} lladdr 52:54:00:00:00:{peer}{rail} "
                     "dev nic{rail}",)

# What arp_filter needs on one subnet: source rules that come before the local table.  A NIC must
# still find its own address there.
SOURCE_RULES_FIRST = ("rule add pref 5{rail} from 10.0.0.{node}{rail} to 10.0.0.{node}{rail} "
                      "table local",
                      "route add 10.0.0.0/24 dev nic{rail} table 10{rail}",
                      "rule add pref 10{rail} from 10.0.0.{node}{rail} iif lo table 10{rail}",
                      "rule add pref 20{rail} table local")

# Taking an interface down also removes its routes and neighbours.
RESET = ("link set nic{rail} down", "address flush dev nic{rail}",
         "link set nic{rail} mtu 1500 up")

# A flush spares the rules of priority 0.
RESET_RULES = """ip rule delete pref 0 2>/dev/null || true
ip -b - <<END
rule flush
rule add pref 0 table local
rule add pref 32766 table main
END"""

GATEWAYS = ("address add 10.0.0.254/24 dev segment0", "address add 10.0.1.254/24 dev segment1")


@dataclass(frozen=True)
class Network:
    segments: tuple  # of the switch's ports that are joined; port NK leads to node N's rail K
    each_rail: tuple  # commands of ip, for each rail of each node
    each_node: tuple = ()  # and those that follow, once for each node
    sysctls: dict = field(default_factory=dict)  # in net.ipv4.conf.all
    switch: tuple = ()  # commands of ip, for the switch
    forwarding: bool = False  # between the switch's segments

    def with_sysctls(self, **sysctls):
        return replace(self, sysctls={**self.sysctls, **sysctls})

    def with_commands(self, *each_rail):
        return replace(self, each_rail=self.each_rail + each_rail)

    def node_script(self, node):
        commands = [command.format(node=node, peer=3 - node, rail=rail)
                    for command in RESET + self.each_rail for rail in (0, 1)]
        commands += self.each_node
        sysctls = [f"echo {value} >/proc/sys/net/ipv4/conf/{where}/{name}"
                   for where, values in [("nic0", {}), ("nic1", {}), ("all", self.sysctls)]
                   for name, value in {**KERNEL_DEFAULTS, **values}.items()]
        return "\n".join([RESET_RULES, *sysctls, "ip -b - <<END", *commands, "END"])

    def switch_script(self):
        commands = []
        for index, ports in enumerate(self.segments):
            commands.append(f"link add segment{index} group 1 up type bridge")
            commands += [f"link set port{port} master segment{index} mtu 1500 up"
                         for port in ports]
        return "\n".join([
            "nsenter --net=/run/netns/switch sh -e <<END",
            f"echo {int(self.forwarding)} >/proc/sys/net/ipv4/ip_forward",
            "ip link delete group 1 2>/dev/null || true",
            "ip -b - <<BATCH", *commands, *self.switch, "BATCH", "END"])

    def build(self, pair):
        # The kernel updates the GID table a little after the address.
        wait = """for nic in /sys/class/infiniband/*; do
            until grep -qs :ffff: $nic/ports/1/gids/[1-3]; do sleep 0.1; done
        done"""
        pair.run(lambda node: "\n".join(
            [self.switch_script() if node == 2 else "", self.node_script(node), wait]))


FLAT = Network(((10, 11, 20, 21),), ON_ONE_SUBNET)
FLAT_WITH_SOURCE_RULES = replace(FLAT.with_commands(*SOURCE_RULES_FIRST),
                                 each_node=("rule delete pref 0",))
ISOLATED = Network(((10, 20), (11, 21)), ON_A_SUBNET_EACH)
GATEWAYS_WITHOUT_ROUTES = replace(ISOLATED, switch=GATEWAYS, forwarding=True)
ROUTED = GATEWAYS_WITHOUT_ROUTES.with_commands(*TABLE_FOR_EACH_RAIL).with_sysctls(accept_local=1)

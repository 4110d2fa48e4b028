package sandbox

import (
	"fmt"
	"os/exec"
	"strconv"
)

// InNetwork returns the words that start one of the real machine's programs in m's network.
func (m *Machine) InNetwork() []string {
	return []string{"nsenter", "--net", "--target", strconv.Itoa(m.pid), "--"}
}

// Switch makes m the switch of a network that has no way out, with an address of its own in a /24.
func (m *Machine) Switch(address string) {
	m.t.Helper()
	m.Sh(`ip link add lan type bridge; ip address add "$1/24" dev lan; ip link set lan up`, address)
}

// Plug joins other to the network of [Machine.Switch] by a veth pair. Its end is named lan.
func (m *Machine) Plug(other *Machine, address string) {
	m.t.Helper()
	port := fmt.Sprint("port", other.pid)
	command := append(m.InNetwork(), "ip", "link", "add", port, "up", "master", "lan", "type", "veth", "peer", "name", "lan", "netns", strconv.Itoa(other.pid))
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		m.t.Fatalf("making a veth pair: %v: %s", err, out)
	}
	other.Sh(`ip address add "$1/24" dev lan; ip link set lan up`, address)
}

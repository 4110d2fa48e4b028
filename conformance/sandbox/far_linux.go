package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// FarAddress is the machine's own, by the long way that [Machine.Far] makes.
const FarAddress = "198.51.100.2"

// Far lets the machine reach itself at [FarAddress] with this round trip. It
// delays IP packets, so TCP's windows matter as on a real line. A proxy that
// delayed bytes would acknowledge them at once.
func (m *Machine) Far(roundTrip time.Duration) {
	m.t.Helper()
	tun, err := m.openTUN("far")
	check(m.t, err)
	m.t.Cleanup(func() { tun.Close() })
	m.Sh(`ip address add 198.51.100.1/24 dev far; ip link set far txqueuelen 10000 up`)
	go mirror(tun, roundTrip/2)
}

func (m *Machine) openTUN(name string) (tun *os.File, err error) {
	network, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", m.pid))
	if err != nil {
		return nil, err
	}
	defer network.Close()
	request, err := unix.NewIfreq(name)
	if err != nil {
		return nil, err
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	var fd int
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so the thread ends with this goroutine
		if err = unix.Setns(int(network.Fd()), unix.CLONE_NEWNET); err == nil {
			fd, err = unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		}
	}()
	if <-done; err != nil {
		return nil, err
	}
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), name), nil
}

// mirror returns each IPv4 packet with its two addresses swapped, which leaves the checksums right.
func mirror(tun *os.File, delay time.Duration) {
	type packet struct {
		bytes []byte
		due   time.Time
	}
	line := make(chan packet, 10000)
	defer close(line)
	go func() {
		for p := range line {
			time.Sleep(time.Until(p.due))
			_, _ = tun.Write(p.bytes) // a line may lose packets
		}
	}()
	for {
		p := make([]byte, 1500)
		n, err := tun.Read(p)
		if err != nil {
			return
		}
		if n >= 20 && p[0]>>4 == 4 {
			source, destination := (*[4]byte)(p[12:]), (*[4]byte)(p[16:])
			*source, *destination = *destination, *source
			line <- packet{p[:n], time.Now().Add(delay)}
		}
	}
}

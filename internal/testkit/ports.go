package testkit

import (
	"context"
	"math/rand/v2"
	"net"
	"strconv"
)

// ReservePorts returns TCP ports of 127.0.0.1 that stay free while their server is down, until release is called.
// They are below those that the kernel gives to clients. The UDP port of the same number is held
// meanwhile, which keeps tests in other processes from choosing them.
func ReservePorts(count int) (ports []string, release func()) {
	var config net.ListenConfig
	var claims []net.PacketConn
	for len(ports) < count {
		port := strconv.Itoa(10_000 + rand.IntN(22_000))
		claim, err := config.ListenPacket(context.Background(), "udp", "127.0.0.1:"+port)
		if err != nil {
			continue
		}
		claims = append(claims, claim)
		if listener, err := config.Listen(context.Background(), "tcp", "127.0.0.1:"+port); err == nil {
			_ = listener.Close()
			ports = append(ports, port)
		}
	}
	return ports, func() {
		for _, claim := range claims {
			_ = claim.Close()
		}
	}
}

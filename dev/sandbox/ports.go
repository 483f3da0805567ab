package sandbox

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// port is an offset in a sandbox's block of ports.
type port int

const (
	portRepositories port = iota
	portServer
	portServerMetrics
	portKube
	portEtcd
	portEtcdPeer
	portRedis
	portRepo
	portRepoMetrics
	portSetMetrics
	portSetProbe
	portSetWebhook
	portRegistry
	// portClosed is never opened. It stands for Dex and the commit server, whose
	// default addresses are names that would be looked up in DNS.
	portClosed
)

// The blocks lie below the ephemeral ranges of Linux and macOS, so no outgoing
// connection takes a port while its component is starting or stopped.
const (
	firstBlock = 20000
	blockSize  = 16
	blockCount = 600
)

// ports is the first port of a block.
type ports int

func (p ports) number(offset port) string { return strconv.Itoa(int(p) + int(offset)) }

func (p ports) address(offset port) string { return net.JoinHostPort(loopback, p.number(offset)) }

// reservePorts finds a free block and returns a listener on its first port.
// While that stays open, every other sandbox passes the block by.
func reservePorts() (ports, net.Listener, error) {
	var err error
	for _, index := range rand.Perm(blockCount) {
		block := ports(firstBlock + index*blockSize)
		var listener net.Listener
		if listener, err = block.reserve(); err == nil {
			return block, listener, nil
		}
	}
	return 0, nil, fmt.Errorf("find %d free ports on %s: %w", blockSize, loopback, err)
}

func (p ports) reserve() (net.Listener, error) {
	first, err := net.Listen("tcp", p.address(0))
	if err != nil {
		return nil, err
	}
	for offset := port(1); offset < blockSize; offset++ {
		probe, err := net.Listen("tcp", p.address(offset))
		if err != nil {
			_ = first.Close()
			return nil, err
		}
		_ = probe.Close()
	}
	return first, nil
}

//go:build linux

package e2e

import (
	"context"
	"net"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// nameServer becomes the only name server of hosts that start from now on. Every name leads to
// 127.0.0.1. It returns a function that lists the names that were asked for.
func nameServer(t *testing.T) (asked func() string) {
	server := must(net.ListenPacket("udp", "127.0.0.1:0"))
	before := net.DefaultResolver
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", server.LocalAddr().String())
	}}
	t.Cleanup(func() {
		net.DefaultResolver = before
		server.Close()
	})
	t.Setenv("HTTPS_PROXY", "")
	t.Setenv("https_proxy", "")
	records := map[dnsmessage.Type]dnsmessage.ResourceBody{
		dnsmessage.TypeA:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
		dnsmessage.TypeSRV: &dnsmessage.SRVResource{Port: 27017, Target: dnsmessage.MustNewName("shard.db.test.")},
		dnsmessage.TypeTXT: &dnsmessage.TXTResource{TXT: []string{"replicaSet=one"}},
	}
	var mu sync.Mutex
	var names []string
	go func() {
		for buffer := make([]byte, 1500); ; {
			n, from, err := server.ReadFrom(buffer)
			var m dnsmessage.Message
			if err != nil || m.Unpack(buffer[:n]) != nil {
				return
			}
			question := m.Questions[0]
			mu.Lock()
			names = append(names, question.Name.String())
			mu.Unlock()
			m.Response, m.RecursionAvailable = true, true
			if body := records[question.Type]; body != nil {
				m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}, Body: body}}
			}
			_, _ = server.WriteTo(must(m.Pack()), from)
		}
	}()
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(names, " ")
	}
}

func TestNoLookupOfAnUndeclaredNameLeavesTheHost(t *testing.T) {
	asked := nameServer(t)
	granted := network("*.db.test")
	sdkPlugin := newMachine(t, granted)
	sdkPlugin.fails("dial", "undeclared.test:443", `network: ["undeclared.test"]`)
	sdkPlugin.fails("get", "https://undeclared.test", `network: ["undeclared.test:443"]`)
	sdkPlugin.fails("dial", "first.db.test:443", "is a loopback address")
	t.Run("Node", func(t *testing.T) {
		m := newMachine(t, inNode(granted))
		for action, want := range map[string]string{
			"lookup": "127.0.0.1", "resolve4": "127.0.0.1", "srv": "shard.db.test:27017", "txt": "replicaSet=one",
		} {
			m.fails(action, "undeclared.test", "ENOTFOUND")
			m.fails(action, "db.test.undeclared.test", "ENOTFOUND")
			if got := m.succeeds(action, "_service._tcp.db.test"); got != want {
				t.Errorf("%s gave %q, want %q", action, got, want)
			}
		}
	})
	if names := asked(); strings.Contains(names, "undeclared") || !strings.Contains(names, "first.db.test") {
		t.Errorf("the name server was asked for %s", names)
	}
}

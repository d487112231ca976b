package gateway_test

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

func largeCall(do string) string {
	return `{"tool":"obey","args":{"do":"` + do + `","text":"` + strings.Repeat("x", 1<<20) + `"}}`
}

func TestCallsPastTheRoomAreRefusedWhileSmallOnesPass(t *testing.T) {
	r := start(t, settings+"limits: {inFlightMiB: 4, toolTimeout: 1s}", 0)
	held, err := r.Host.Budget().Reserve(t.Context(), 3<<20)
	r.Check(err)
	for _, line := range []string{"POST /tools/invoke", "POST /mcp"} {
		_, answer := r.dial(line, withToken, "Content-Length: 1000000")
		r.Has(answer(), "503", "limits.inFlightMiB")
	}
	r.begins(r.invoke(`{"tool":"obey"}`), "200")
	held.Release()
	r.begins(r.invoke(largeCall("version")), "200")
}

func TestASenderThatStallsGivesWayToOneThatWaits(t *testing.T) {
	r := start(t, settings+"limits: {inFlightMiB: 4}", time.Hour)
	conn, stalled := r.dial("POST /tools/invoke", withToken, "Content-Length: 16000000")
	// This is more than the kernel takes, so the gateway is reading by the time it is written.
	_, err := conn.Write(make([]byte, 15_000_000))
	r.Check(err)
	r.begins(r.invoke(largeCall("version")), "200")
	r.begins(stalled(), failure(408, "invalid_request"))
}

func TestACallerThatNeverReadsIsCutOff(t *testing.T) {
	r := start(t, settings, brief)
	const args = `{"do":"repeat","text":"x","times":15000000}`
	for line, body := range map[string]string{
		"POST /tools/invoke": `{"tool":"obey","args":` + args + `}`,
		"POST /mcp": `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"obey","arguments":` + args + `,"_meta":` +
			`{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`,
	} {
		conn, _ := r.dial(line, withToken, fmt.Sprint("Content-Length: ", len(body)), "Content-Type: application/json",
			"Mcp-Protocol-Version: 2026-07-28", "Mcp-Method: tools/call", "Mcp-Name: obey")
		r.Check(conn.(*net.TCPConn).SetReadBuffer(64 << 10))
		_, err := io.WriteString(conn, body)
		r.Check(err)
		start := make([]byte, len("HTTP/1.1 200"))
		_, err = io.ReadFull(conn, start)
		r.Check(err)
		r.begins(string(start), "HTTP/1.1 200")
		r.Eventually("the connection is closed", func() bool {
			_, err := io.WriteString(conn, "\n")
			return err != nil && !strings.Contains(err.Error(), "timeout")
		})
	}
}

func TestAnMCPMessageHasLittleBesideItsArguments(t *testing.T) {
	r := start(t, settings, 0)
	many := `{"rows":[` + strings.Repeat(`{"a":1},`, 40_000) + `1]}`
	post := func(params string) string {
		return r.ask("POST /mcp", `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":`+params+`}`, withToken, "Content-Type: application/json")
	}
	r.Has(post(`{"name":"obey","_meta":`+many+`}`), "400", `"id":7`, "outside a call's arguments")
	r.Lacks(post(`{"name":"obey","arguments":`+many+`}`), "outside a call's arguments")
}

package mcp_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader/mcp"
)

func TestEveryLineIsAnsweredAndNoneEndsTheStream(t *testing.T) {
	r := start(t, "limits: {payloadMiB: 1}")
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	served := make(chan error)
	go func() { served <- mcp.ServeStream(t.Context(), r.Host, in, out, mcp.Options{}) }()
	answers := bufio.NewReader(fromServer)
	request := func(id int, rest string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%s}`, id, rest)
	}
	ping := func(id int) string { return request(id, `"ping"`) }
	const refused = `"id":null,"error":{"code":-32600`
	for _, step := range [][]string{
		{"\uFEFF" + request(1, `"initialize","params":`+hello) + " \r", `"id":1,"result"`},
		{"\n \nhello?", `"id":null,"error":{"code":-32700`},
		{`{"jsonrpc":"2.0","id":2,`, "-32700"},
		{ping(2) + ping(3), "-32700"},
		{`{"id":"mine","method":"ping"}`, `"id":"mine","error":{"code":-32600`},
		{"42", refused},
		{"null", refused},
		{"[]", refused},
		{"[" + ping(2) + "," + ping(2) + "]", refused},
		{request(2, `"`+strings.Repeat("x", 3<<20)+`"`), refused, "limits.payloadMiB"},
		{"[" + ping(2) + `,{"jsonrpc":"2.0","method":"notifications/initialized"},` + ping(3) + "]", "[{", `"id":2,"result"`, `"id":3,"result"`},
		{request(2, `"tools/call","params":{"name":"obey","arguments":{"do":"version"}}`), `"id":2,"result"`, "1.0.0"},
		{request(2, `"tools/call"`), `"id":2,"error"`},
		{request(2, `"tools/call","params":{"name":"obey","_meta":7}`), `"id":2,"error":{"code":-32602`},
		{request(2, `"tools/call","params":{"name":"obey","arguments":{"do":"a","do":"version"}}`), `"isError":true`},
		{request(2, `"tools/call (decoded)","params":{"name":"obey"}`), `"id":2,"error":{"code":-32601`},
		{"[" + request(2, `"tools/call","params":{"name":"obey","arguments":{"do":"version"}}`) + "," + ping(3) + "]",
			"[{", "1.0.0", `"id":3,"result":{}`},
	} {
		_, err := io.WriteString(toServer, step[0]+"\n")
		r.Check(err)
		answer, err := answers.ReadString('\n')
		r.Check(err)
		r.Has(answer, step[1:]...)
	}
	r.Check(toServer.Close())
	r.Check(<-served)
}

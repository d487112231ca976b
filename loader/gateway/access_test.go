package gateway_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/gateway"
	"github.com/openclaw-go/openclaw/loader/internal/hosttest"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk"
)

const unauthorized = `401 {"error":{"message":"Unauthorized","type":"unauthorized"}}`

func TestOnlyProbesAndPublicRoutesNeedNoToken(t *testing.T) {
	r := start(t, settings, 0)
	for _, line := range []string{
		"POST /tools/invoke", "GET /tools", "POST /mcp", "GET /metrics", "GET /elsewhere",
		"GET /plugins/web/private", "GET /plugins/public/undeclared", "GET /plugins/absent/x", "GET /tools?token=" + token,
	} {
		for _, header := range []string{"X: none", "Authorization: Bearer", "Authorization: Bearer wrong", withToken + "x", "Authorization: Basic " + token} {
			r.begins(r.ask(line, `{"tool":"obey"}`, header), unauthorized)
		}
	}
	r.Lacks(r.Journal(), "make obey")
	r.begins(r.ask("GET /healthz", ""), "200")
	r.begins(r.ask("GET /plugins/public/open", ""), "200")
	r.begins(r.ask("GET /plugins/web/private", "", "Authorization: bearer  "+token), "200")
}

func TestNoPluginSeesTheToken(t *testing.T) {
	r := start(t, settings+"  callers: {spy: {token: spy-token, routes: [spy/*]}}", 0, func(*hosttest.Rig) loader.Plugin {
		m := hosttest.Manifest("spy", "route:closed")
		m.Routes["open"] = schema.Route{Path: "/open", Auth: schema.AuthPlugin}
		return loader.Plugin{Manifest: m, Register: func(api *sdk.API) {
			for name := range m.Routes {
				api.RegisterHTTP(sdk.HTTPRegistration{Route: name, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					fmt.Fprint(w, r.Header)
				})})
			}
		}}
	})
	for _, line := range []string{"GET /plugins/spy/open", "GET /plugins/spy/closed"} {
		seen := r.ask(line, "", withToken, "X-Api-Key: "+token, "X-Other: token "+token, "X-Kept: yes")
		r.Has(seen, "X-Kept:[yes]")
		r.Lacks(seen, token)
		seen = r.ask(line, "", as("spy"), "X-Api-Key: spy-token", "X-Kept: yes")
		r.Has(seen, "X-Kept:[yes]")
		r.Lacks(seen, "spy-token")
	}
	r.Lacks(r.ask("GET /plugins/spy/open", "", "Authorization: Bearer own", withToken), token)
	r.Has(r.ask("GET /plugins/spy/open", "", "Authorization: Bearer own"), "Authorization:[Bearer own]")
}

func TestTheTokenIsMadeOnceAndFollowsTheConfig(t *testing.T) {
	r := start(t, "", 0)
	made, file := r.server.Token()
	info, err := os.Stat(file)
	r.Check(err)
	if len(made) < 26 || filepath.Dir(file) != r.Host.Config().StateDir || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the token %q is in %s, with mode %v", made, file, info.Mode())
	}
	works := func(token, want string) {
		t.Helper()
		r.begins(r.ask("GET /tools", "", "Authorization: Bearer "+token), want)
	}
	works(made, "200")

	r.Configure(settings)
	works(token, "200")
	works(made, unauthorized)

	r.Configure("gateway: {token: '${file:missing}'}")
	works(token, "200")
	works("", unauthorized)
	r.Has(r.Log.String(), "keeping the token as it was")

	r.Configure("")
	works(made, "200")

	r.Check(os.Remove(file))
	r.Check(r.Host.Reload(t.Context()))
	next, err := os.ReadFile(file)
	r.Check(err)
	works(strings.TrimSpace(string(next)), "200")
	works(made, unauthorized)
}

func TestGatewaysThatStartTogetherShareAToken(t *testing.T) {
	r := hosttest.New(t, "")
	r.Open()
	var tokens [8]string
	var starting sync.WaitGroup
	for i := range tokens {
		starting.Go(func() {
			if server, err := gateway.New(r.Host, gateway.Options{}); err == nil {
				tokens[i], _ = server.Token()
				server.Close()
			}
		})
	}
	starting.Wait()
	if all := strings.Join(tokens[:], ""); all == "" || all != strings.Repeat(tokens[0], len(tokens)) {
		t.Errorf("the tokens are %q", tokens)
	}
}

func TestAnEmptyTokenStopsTheStart(t *testing.T) {
	t.Setenv("GATEWAY_TOKEN", " ")
	r := hosttest.New(t, "gateway: {token: '${GATEWAY_TOKEN}'}")
	r.Open()
	_, err := gateway.New(r.Host, gateway.Options{})
	r.Has(fmt.Sprint(err), "gateway.token must be one line, and not empty")
}

func TestForeignPagesAreRefused(t *testing.T) {
	r := start(t, settings+"  allowedOrigins: [https://app.example, 'https://proxy.example/']", 0)
	refused := failure(403, "forbidden")
	for headers, want := range map[string]string{
		"Origin: https://evil.example":                           refused,
		"Origin: null":                                           refused,
		"Origin: http://127.0.0.1:1":                             refused,
		"Origin: https://app.example.evil.example":               refused,
		"Origin: http://app.example":                             refused,
		"Host: evil.example":                                     refused,
		"Host: evil.example|Origin: http://evil.example":         refused,
		"Host: proxy.example:81|Origin: http://proxy.example:81": refused,
		"Origin: http://" + r.address:                            "200",
		"Origin: https://app.example":                            "200",
		"Host: localhost:9|Origin: http://localhost:9":           "200",
		"Host: [::1]:9":                                          "200",
		"Host: proxy.example|Origin: https://proxy.example":      "200",
	} {
		for _, line := range []string{"POST /tools/invoke", "POST /plugins/public/open"} {
			r.begins(headers+" "+r.ask(line, `{"tool":"obey"}`, append(strings.Split(headers, "|"), withToken)...), headers+" "+want)
		}
	}
	r.begins(r.ask("POST /mcp", "{}", withToken, "Origin: https://evil.example"), refused)

	preflight, err := r.send("OPTIONS /mcp", nil, "Origin: https://app.example", "Access-Control-Request-Method: POST", "Access-Control-Request-Headers: authorization")
	r.Check(err)
	defer preflight.Body.Close()
	r.Has(fmt.Sprint(preflight.StatusCode, preflight.Header), "204", "Allow-Origin:[https://app.example]", "Allow-Headers:[authorization]")
}

func TestAPathCannotClimbOutOfAPlugin(t *testing.T) {
	r := start(t, settings, 0)
	for _, path := range []string{"../web/private", "%2e%2e/web/private", "..%2fweb/private", "open/../../../tools", `..%5cweb%5cprivate`, "/open"} {
		for _, header := range []string{"X: none", withToken} {
			_, answer := r.dial("GET /plugins/public/"+path, header)
			r.begins(answer(), "400 the path has")
		}
	}
	_, answer := r.dial("GET /healthz/../tools")
	r.begins(answer(), unauthorized)
}

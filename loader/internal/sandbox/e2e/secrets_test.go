//go:build linux

package e2e

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestSecretsStayOutOfResultsErrorsAndLogs(t *testing.T) {
	// Whatever is escaped in these, "canary" would stay.
	for _, token := range []string{"canary-0123456789", `<canary> "ü" & \canary/`, "-----BEGIN canary-----\ncanary\n-----END canary-----\n"} {
		for _, confined := range []bool{true, false} {
			m := newMachine(t, setup{config: map[string]string{"token": token}, unconfined: !confined})
			var seen string
			for _, action := range []string{"log-token", "return-token", "return-config", "fail-token", "panic-token", "crash-token"} {
				text, _ := m.attempt(action, "")
				seen += text + "\n"
			}
			seen += m.log()
			if strings.Contains(seen, "canary") || strings.Contains(seen, base64.StdEncoding.EncodeToString([]byte(token))[:12]) {
				t.Errorf("%q leaked:\n%s", token, seen)
			}
			for _, spill := range []string{"slog", "url", "bytewise", "returned", "failed", "panicked", "crashed"} {
				if !strings.Contains(seen, spill+" [redacted]") {
					t.Errorf("nothing was %s for %q:\n%s", spill, token, seen)
				}
			}
		}
	}
}

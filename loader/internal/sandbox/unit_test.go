package sandbox

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A restriction in the guide's unit that TestUnderAHardenedSystemdUnit does not imitate might keep plugins from starting.
func TestTheGuidesUnitHasOnlyImitatedRestrictions(t *testing.T) {
	page, err := os.ReadFile("../../../docs/guides/running-it-for-a-team.md")
	if err != nil {
		t.Skip("not in a checkout:", err)
	}
	imitated := []string{
		"DynamicUser=yes", "NoNewPrivileges=yes", "CapabilityBoundingSet=", "RestrictSUIDSGID=yes", "RestrictNamespaces=yes",
		"RestrictAddressFamilies=AF_INET AF_INET6 AF_UNIX", "SystemCallFilter=~@privileged @resources @debug @mount",
		"MemoryDenyWriteExecute=yes",
	}
	restrictsNothing := strings.Fields(`Description Type ExecStart ExecReload Restart KillMode TimeoutStopSec Environment
		StateDirectory LoadCredential SystemCallErrorNumber WantedBy`)
	lines := regexp.MustCompile(`(?m)^([A-Z]\w+)=.*`).FindAllStringSubmatch(string(page), -1)
	for _, line := range lines {
		if !slices.Contains(restrictsNothing, line[1]) && !slices.Contains(imitated, line[0]) {
			t.Errorf("no test imitates %s", line[0])
		}
	}
	if len(lines) == 0 {
		t.Error("the guide has no unit")
	}
}

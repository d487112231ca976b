package loader

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/openclaw-go/openclaw/loader/config"
)

func TestOnlyALimitThatTheOperatorWroteCapsATool(t *testing.T) {
	for _, c := range []struct {
		file, variable    string
		own, client, want time.Duration
	}{
		{"{}", "", 5 * time.Minute, 0, 5 * time.Minute},
		{"limits: {toolTimeout: 60s}", "", 5 * time.Minute, 0, time.Minute},
		{"{}", "1m", 5 * time.Minute, 0, time.Minute},
		{"{}", "", 0, time.Minute, 55 * time.Second},
		{"{}", "", 5 * time.Minute, time.Minute, 5 * time.Minute},
	} {
		home := t.TempDir()
		t.Setenv("OPENCLAW_PLUGINS_LIMITS_TOOL_TIMEOUT", c.variable)
		if err := os.WriteFile(filepath.Join(home, "openclaw.yaml"), []byte(c.file), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg, err := config.Load(config.Options{Home: home})
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := (contract{timeout: c.own}).timeLimit(cfg.Limits, c.client); got != c.want {
			t.Errorf("%+v: the limit is %v", c, got)
		}
	}
}

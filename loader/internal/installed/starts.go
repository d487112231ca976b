package installed

import (
	"log/slog"
	"os"
	"path/filepath"

	"github.com/openclaw-go/openclaw/loader/internal/grants"
	"github.com/openclaw-go/openclaw/loader/internal/record"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
)

// Spec turns a launch into what the runner starts.
func (p *Plugin) Spec(launch Launch, log *slog.Logger) runner.Spec {
	return runner.Spec{
		Manifest: launch.Manifest, Executable: launch.Executable, SHA256: launch.SHA256, Unconfined: launch.Unconfined,
		Config: launch.Settings, StateDir: p.StateDir(), Workspaces: grants.Workspaces(p.config), Host: p.config, Logger: log,
	}
}

// failedStart says that a release did not start with the settings of a fingerprint. Only running it can show that.
type failedStart struct {
	Digest      string `json:"digest"`
	Fingerprint string `json:"fingerprint"`
	Error       string `json:"error"`
}

func (p *Plugin) failedStartFile() string {
	return filepath.Join(p.config.StateDir, "status", p.ID+".failed.json")
}

// NoteStart records the outcome of [runner.Start], with the config's fingerprint of the settings that were used.
// It is only news for reports, so a failure to write it is ignored.
func (p *Plugin) NoteStart(fingerprint string, outcome error) {
	file, now := p.failedStartFile(), failedStart{Digest: p.Locked.Digest, Fingerprint: fingerprint}
	last, _ := record.Read[failedStart](file)
	if runner.RanAndFailed(outcome) {
		if now.Error = outcome.Error(); now != last && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
			_ = record.Write(file, now)
		}
	} else if outcome == nil && last.Digest == now.Digest && last.Fingerprint == fingerprint {
		_ = os.Remove(file)
	}
}

// FailedStart says why the locked release did not start when it was last tried with the present settings, or gives "".
func (p *Plugin) FailedStart() string {
	last, _ := record.Read[failedStart](p.failedStartFile())
	if p.Locked == nil || last.Digest != p.Locked.Digest || last.Fingerprint != p.config.Fingerprint(p.ID) {
		return ""
	}
	return last.Error
}

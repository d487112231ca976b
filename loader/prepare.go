package loader

import (
	"bytes"
	"log/slog"
	"path/filepath"

	"github.com/openclaw-go/openclaw/loader/internal/grants"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/redact"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
)

// preparation is a plugin's verified manifest and resolved config.
type preparation struct {
	spec runner.Spec
	// fingerprint is of the config and the secrets as they were when read.
	fingerprint string
	contracts   map[string]contract
	secrets     *redact.Redactor
	unhold      func()
}

func newPreparation(d *definition, log *slog.Logger) (*preparation, error) {
	ready := &preparation{fingerprint: d.config.Fingerprint(d.id), unhold: func() {}}
	var err error
	if d.given != nil {
		ready.spec, err = givenSpec(d, log)
	} else {
		ready.spec, ready.unhold, err = installedSpec(d, log)
	}
	if err != nil {
		return nil, err
	}
	ready.contracts = make(map[string]contract, len(ready.spec.Manifest.Tools))
	for name, tool := range ready.spec.Manifest.Tools {
		ready.contracts[name] = newContract(ready.spec.Manifest, tool, d.config.Limits)
	}
	ready.secrets = redact.New(ready.spec.Config.Secrets)
	return ready, nil
}

func givenSpec(d *definition, log *slog.Logger) (spec runner.Spec, err error) {
	spec = d.given.spec()
	spec.StateDir = filepath.Join(d.config.StateDir, "embedded", d.id)
	spec.Workspaces, spec.Host, spec.Logger = grants.Workspaces(d.config), d.config, log
	if spec.Config, err = d.settings(spec.Manifest); err != nil {
		return spec, err
	}
	return spec, d.config.CheckPolicy(d.candidate(spec))
}

// installedSpec keeps gc from freeing the plugin's release until unhold is called.
func installedSpec(d *definition, log *slog.Logger) (spec runner.Spec, unhold func(), err error) {
	if err := d.entry.Problem(); err != nil {
		return spec, nil, err
	}
	if unhold, err = d.entry.Hold(); err != nil {
		return spec, nil, err
	}
	launch, err := d.entry.Launch(installed.ToStart)
	if err != nil {
		unhold()
		return spec, nil, err
	}
	if launch.NoSandbox != "" {
		log.Warn("running without a sandbox", "reason", launch.NoSandbox)
	}
	return d.entry.Spec(launch, log), unhold, nil
}

// mask hides the plugin's secrets in text that it sent.
func (ready *preparation) mask(text string) string { return ready.secrets.String(text) }

func (ready *preparation) hasSecret(document []byte) bool {
	return !bytes.Equal(ready.secrets.JSON(document), document)
}

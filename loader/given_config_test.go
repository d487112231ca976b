package loader_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/hosttest"
)

func openWithProbe(r *hosttest.Rig) { r.Open(r.Specimen("a", "optional:probe")) }

func wantProbeOff(r *hosttest.Rig) {
	r.Helper()
	_, err := r.Host.Session(loader.SessionOptions{}).Call(r.Context(), "probe", nil)
	if !errors.Is(err, loader.ErrNotFound) {
		r.Fatalf("the call gave %v", err)
	}
	r.Has(err.Error(), "probe is disabled")
}

func TestAdjustedConfigOutlastsAnEditOfItsFile(t *testing.T) {
	r := hosttest.New(t, "tools: {enabled: [probe]}")
	var err error
	r.Options.Config, err = config.Load(config.Options{Home: r.Options.Home})
	r.Check(err)
	r.Options.Adjust = func(cfg *config.Config) { cfg.Tools.Disabled = []string{"probe"} }
	openWithProbe(r)
	r.Configure("tools: {enabled: [probe]} # edited")
	wantProbeOff(r)
}

func TestParsedConfigIsTheOneInForce(t *testing.T) {
	r := hosttest.New(t, "tools: {enabled: [probe]}")
	var err error
	file := filepath.Join(r.Options.Home, "openclaw.yaml")
	r.Options.Config, err = config.Parse(file, []byte("{tools: {disabled: [probe]}, stateDir: kept}"))
	r.Check(err)
	openWithProbe(r)
	wantProbeOff(r)
	if cfg := r.Host.Config(); cfg.Home != r.Options.Home || cfg.StateDir != filepath.Join(r.Options.Home, "kept") {
		t.Errorf("the home is %q and the state folder %q", cfg.Home, cfg.StateDir)
	}
}

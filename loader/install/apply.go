package install

import (
	"context"
	"sync"

	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/node"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/loader/internal/store"
)

// checkBinding is a variable so that tests can install releases that are not programs.
var checkBinding = runner.Check

// applier carries out steps. Only it writes to the store, the config and the lock.
type applier struct {
	// planned is the reading of config and lock that the steps were decided on, and load reads them again.
	planned *installed.Set
	load    func() (*installed.Set, error)
	store   *store.Store
	warnf   func(format string, args ...any)

	mu      sync.Mutex
	endHold func()
}

// holdStore keeps gc out until releaseStore. It is called only when there is something to write,
// so a call with nothing to do works in a read-only home.
func (a *applier) holdStore(ctx context.Context) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.endHold == nil {
		a.endHold, err = a.store.Begin(ctx)
	}
	return err
}

func (a *applier) releaseStore() {
	if a.endHold != nil {
		a.endHold()
		a.endHold = nil
	}
}

// download puts the step's release, executable and signature in the store, unless they are there.
func (a *applier) download(ctx context.Context, s *step) error {
	if s.origin == nil {
		return nil
	}
	if err := a.holdStore(ctx); err != nil {
		return err
	}
	if err := s.origin.pull(ctx, s.release); err != nil {
		return err
	}
	s.origin = nil
	if s.signature.Digest == "" {
		return nil
	}
	return a.store.PutSignature(s.signature)
}

// checkBinding starts a release that is new to the lock, to check that it binds exactly what it declares.
func (a *applier) checkBinding(ctx context.Context, s *step) error {
	if s.New == nil {
		return nil
	}
	// The lock may come from another machine, so a Node plugin is looked at each time. That starts no code of its own.
	onNode := s.Manifest.RunsOnNode()
	if !onNode && s.Old != nil && s.Old.Digest == s.New.Digest {
		return nil
	}
	spec := a.spec(s)
	if err := checkBinding(ctx, spec); err != nil || !onNode {
		return about(s.ID+" "+s.New.Version+" was not installed", err)
	}
	if warning := node.VersionWarning(spec.Executable, s.Manifest.MCP.Entry); warning != "" {
		a.warnf("%s: %s", s.ID, warning)
	}
	return nil
}

func (a *applier) spec(s *step) runner.Spec {
	return runner.Spec{
		Manifest:   s.Manifest,
		Executable: a.store.ExecutablePath(s.executable),
		SHA256:     s.executable.Digest.Encoded(),
		Unconfined: s.Unconfined,
	}
}

// acceptUnconfined records in the home which plugins the user lets run on this machine without a sandbox.
func (a *applier) acceptUnconfined(steps []*step) error {
	for _, s := range steps {
		if !s.acceptUnconfined {
			continue
		}
		if err := installed.AcceptUnconfined(a.planned.Config, s.ID, s.New); err != nil {
			return about(s.ID, err)
		}
		s.notef("this home now lets it run without a sandbox, for as long as the machine has none")
	}
	return nil
}

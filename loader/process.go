package loader

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/sdk"
)

// process is one run of a plugin.
type process struct {
	*runner.Instance
	*preparation
	supervised
	plugin *plugin

	// deliveries counts the messages from its channels that are not yet answered.
	deliveries tally
	draining   atomic.Bool
	// turns, for a plugin with channels, ends with the process or when the host can wait for turns no longer.
	turns context.Context
}

func (p *plugin) startProcess(s *supervisor, agent string, again bool) (_ *process, err error) {
	defer func() { err = nameFileLimit(err) }()
	ready, err := p.prepare()
	if err == nil && again {
		err = p.stillTrusted(p.host.Config())
	}
	if err != nil {
		return nil, err
	}
	proc := &process{plugin: p, preparation: ready, supervised: supervised{supervisor: s}}
	spec, bound := ready.spec, make(chan struct{})
	defer close(bound)
	if p.isServer() {
		spec = spec.ForAgent(agent)
	}
	spec.Deliver = func(message sdk.InboundMessage, finished func(error)) error {
		select {
		case <-bound:
			return p.host.deliver(proc, message, finished)
		default:
			return errors.New("a plugin cannot deliver messages while it registers")
		}
	}
	proc.Instance, err = runner.Start(p.host.ctx, spec)
	if p.entry != nil && p.host.ctx.Err() == nil && !ranOutOfFiles(err) {
		p.entry.NoteStart(ready.fingerprint, err)
	}
	if err != nil {
		return nil, err
	}
	if len(spec.Manifest.Channels) > 0 {
		var endTurns context.CancelFunc
		proc.turns, endTurns = context.WithCancel(p.host.chats.ctx)
		go func() {
			<-proc.Exited()
			endTurns()
		}()
	}
	return proc, nil
}

func (proc *process) killAndWait() {
	proc.Kill()
	<-proc.Exited()
}

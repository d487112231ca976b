package main

import (
	"context"
	"log/slog"

	systemd "github.com/coreos/go-systemd/v22/daemon"
)

// serviceManager tells systemd how serve is doing. Where systemd did not start it, it does nothing.
type serviceManager struct{ log *slog.Logger }

func (m serviceManager) ready()    { m.notify(systemd.SdNotifyReady) }
func (m serviceManager) stopping() { m.notify(systemd.SdNotifyStopping) }

// reloading announces each call of reload. The host is ready again even if one fails, since it goes on as it was.
func (m serviceManager) reloading(reload func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		m.notify(systemd.SdNotifyReloading + "\n" + systemd.SdNotifyMonotonicUsec())
		defer m.ready()
		return reload(ctx)
	}
}

func (m serviceManager) notify(state string) {
	if _, err := systemd.SdNotify(false, state); err != nil {
		m.log.Warn("cannot notify systemd", "error", err)
	}
}

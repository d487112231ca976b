package loader

import "github.com/openclaw-go/openclaw/loader/internal/installed"

// logNotices logs, once each, what the home has learnt against the releases that a lasting host runs.
func (h *Host) logNotices() {
	g := h.current.Load()
	notices := installed.ReadNotices(g.config)
	for _, p := range g.plugins {
		if !p.enabled || p.entry == nil {
			continue
		}
		for _, warning := range notices.Warnings(p.entry) {
			if _, logged := h.loggedNotices.LoadOrStore(p.id+" "+warning, true); !logged {
				p.log().Warn("plugin has a notice from its publisher", "notice", warning)
			}
		}
	}
}

package gateway

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/openclaw-go/openclaw/loader"
)

// Monitor writes an audit line for each of a host's tool calls, and counts them.
// Give its Record to [loader.Options].OnCall, and itself to [Options].
type Monitor struct {
	audit     slog.Handler
	calls     *prometheus.CounterVec
	durations *prometheus.HistogramVec

	mu     sync.RWMutex
	series map[callLabels]callSeries
}

// callLabels come from the lock, never from a caller, so their number is bounded.
type callLabels struct {
	plugin, tool string
	outcome      loader.Outcome
}

type callSeries struct {
	calls    prometheus.Counter
	duration prometheus.Observer
}

// NewMonitor returns a monitor whose audit lines go to log.
func NewMonitor(log *slog.Logger) *Monitor {
	return &Monitor{
		audit: log.Handler(), series: map[callLabels]callSeries{},
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "openclaw_tool_calls_total", Help: "Tool calls that have ended. Plugin and tool are empty for a tool that nothing declares.",
		}, []string{"plugin", "tool", "outcome"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "openclaw_tool_call_duration_seconds", Help: "How long tool calls took, blocking hooks included.",
			Buckets: []float64{.0005, .002, .01, .05, .25, 1, 5, 15, 60},
		}, []string{"plugin"}),
	}
}

// Record notes one call.
func (m *Monitor) Record(call loader.CallRecord) {
	labels := callLabels{outcome: call.Outcome}
	if call.Plugin != "" {
		labels.plugin, labels.tool = call.Plugin, call.Tool
	}
	series := m.seriesOf(labels)
	series.calls.Inc()
	series.duration.Observe(call.Duration.Seconds())

	ctx := context.Background()
	if !m.audit.Enabled(ctx, slog.LevelInfo) {
		return
	}
	// Straight to the handler: a Logger would walk the stack for a source line.
	line := slog.NewRecord(time.Now(), slog.LevelInfo, "tool call", 0)
	line.AddAttrs(
		slog.String("tool", clip(call.Tool)), slog.String("plugin", call.Plugin),
		slog.String("agent", clip(call.AgentID)), slog.String("session", clip(call.SessionKey)),
		slog.String("outcome", string(call.Outcome)), slog.Int64("micros", call.Duration.Microseconds()),
	)
	if call.Caller != "" {
		line.AddAttrs(slog.String("caller", call.Caller))
	}
	if call.MessageChannel != "" {
		line.AddAttrs(slog.String("channel", clip(call.MessageChannel)))
	}
	_ = m.audit.Handle(ctx, line)
}

// clip bounds a name that the host may have refused for its length.
func clip(name string) string { return name[:min(len(name), 1024)] }

func (m *Monitor) seriesOf(labels callLabels) callSeries {
	m.mu.RLock()
	series, known := m.series[labels]
	m.mu.RUnlock()
	if !known {
		series = callSeries{m.calls.WithLabelValues(labels.plugin, labels.tool, string(labels.outcome)), m.durations.WithLabelValues(labels.plugin)}
		m.mu.Lock()
		m.series[labels] = series
		m.mu.Unlock()
	}
	return series
}

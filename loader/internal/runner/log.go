package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/redact"
)

// In each second a plugin gets this many lines, or bytes, into the host's log; the rest is counted.
// Past floodBytes the host stops reading, so that a flood holds up the plugin and not the host.
const (
	linesPerSecond = 1000
	bytesPerSecond = 1 << 20
	floodBytes     = 4 << 20
)

// pluginLog turns what a plugin prints into records of the host's log.
type pluginLog struct {
	to      *slog.Logger
	secrets *redact.Redactor
	hint    func(string) string

	mu     sync.Mutex
	lines  io.WriteCloser
	closed bool
	// What this second has used of its allowance.
	second               time.Time
	written, read, count int
	dropped              int
	// fatal is the first line of a Go crash; last is the latest plain line.
	fatal, last string
}

func newPluginLog(to *slog.Logger, secrets *redact.Redactor) *pluginLog {
	return &pluginLog{to: to, secrets: secrets}
}

func (l *pluginLog) open(hint func(string) string) io.Writer {
	l.hint, l.lines = hint, l.secrets.Lines(l.take)
	return l
}

func (l *pluginLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return len(p), nil
	}
	if l.read > floodBytes {
		time.Sleep(time.Until(l.second.Add(time.Second)))
	}
	l.renew()
	l.read += len(p)
	return l.lines.Write(p)
}

func (l *pluginLog) renew() {
	if now := time.Now(); now.Sub(l.second) >= time.Second {
		l.reportDropped()
		l.second, l.written, l.read, l.count = now, 0, 0, 0
	}
}

// close flushes the log and returns the plugin's last words, to follow the reason for its exit.
func (l *pluginLog) close() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	_ = l.lines.Close()
	l.reportDropped()
	switch {
	case l.fatal != "":
		return fmt.Sprintf(": %.300s", l.fatal)
	case l.last != "":
		return fmt.Sprintf(", after printing %.300q", l.last)
	}
	return ""
}

func (l *pluginLog) reportDropped() {
	if l.dropped > 0 {
		l.to.Warn("the plugin is flooding its log", "droppedLines", l.dropped)
		l.dropped = 0
	}
}

// take gets each line, its secrets already masked.
func (l *pluginLog) take(line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	if l.fatal == "" && (strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")) {
		l.fatal = line
	}
	if !l.spend(len(line)) {
		return
	}
	level, message, attrs, structured := parseRecord(line)
	// Node follows an error with its stack, its fields and its own version, none of which says what went wrong.
	isDetail := line[0] == ' ' || line == "}" || line == "Require stack:" || strings.HasPrefix(line, "- /")
	if !structured && !isDetail && !strings.HasPrefix(line, "Node.js v") {
		l.last = line
	}
	if hint := l.hint(line); hint != "" {
		attrs = append(attrs, slog.String("hint", l.secrets.String(hint)))
	}
	l.to.LogAttrs(context.Background(), level, message, attrs...)
}

// spend counts a line against this second's allowance, and reports whether it fits.
func (l *pluginLog) spend(size int) bool {
	l.count, l.written = l.count+1, l.written+size
	fits := l.count <= linesPerSecond && l.written <= bytesPerSecond
	if !fits {
		l.dropped++
	}
	return fits
}

// MayLog counts a line of the host's that the plugin provoked against the plugin's allowance,
// and reports whether to write it.
func (i *Instance) MayLog(size int) bool {
	i.log.mu.Lock()
	defer i.log.mu.Unlock()
	i.log.renew()
	return i.log.spend(size)
}

// parseRecord reads a line of the SDK's logger. Its attributes go into a group,
// so that a plugin cannot pass for another, or for the host.
func parseRecord(line string) (level slog.Level, message string, attrs []slog.Attr, structured bool) {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(line), &fields) != nil || json.Unmarshal(fields["msg"], &message) != nil || json.Unmarshal(fields["level"], &level) != nil {
		return slog.LevelInfo, line, nil, false
	}
	var own []slog.Attr
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if key == "time" || key == "level" || key == "msg" {
			continue
		}
		text := string(fields[key])
		_ = json.Unmarshal(fields[key], &text)
		own = append(own, slog.String(key, text))
	}
	return level, message, []slog.Attr{slog.GroupAttrs("data", own...)}, true
}

// warn logs a word of the host's that the plugin can provoke, within the plugin's allowance.
func (l *pluginLog) warn(message, cause string) {
	record, _ := json.Marshal(map[string]string{"level": "WARN", "msg": message + ": " + l.secrets.String(cause)})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.renew()
	l.take(string(record))
}

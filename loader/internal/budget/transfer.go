package budget

import (
	"slices"
	"time"
)

// Transfer is a stretch of time in which a lease waits for its caller to send or to read.
type Transfer struct {
	budget       *Budget
	cut          func()
	began, moved time.Time
}

// BeginTransfer has cut called, perhaps more than once, if the caller holds up others. cut must not wait.
func (l *Lease) BeginTransfer(cut func()) *Transfer {
	now := time.Now()
	t := &Transfer{l.budget, cut, now, now}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	l.budget.transfers = append(l.budget.transfers, t)
	return t
}

// Write notes that the caller has sent or read p.
func (t *Transfer) Write(p []byte) (int, error) {
	t.budget.mu.Lock()
	defer t.budget.mu.Unlock()
	t.moved = time.Now()
	return len(p), nil
}

// End ends the transfer. Its cut is not called afterwards.
func (t *Transfer) End() {
	t.budget.mu.Lock()
	defer t.budget.mu.Unlock()
	t.budget.transfers = slices.DeleteFunc(t.budget.transfers, func(other *Transfer) bool { return other == t })
}

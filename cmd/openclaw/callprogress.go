package main

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// barSteps is the total of a tool's bar, since a tool may count in fractions.
const barSteps = 1000

// showToolProgress returns a context in which a tool's progress shows as a bar, if standard error is a terminal.
// The bar appears at the first report. Call remove when the tool has returned.
func (a *app) showToolProgress(ctx context.Context, tool string) (_ context.Context, remove func()) {
	if !isTerminal(a.stderr) {
		return ctx, func() {}
	}
	var (
		bars   *mpb.Progress
		bar    *mpb.Bar
		status atomic.Pointer[string]
	)
	ctx = loader.WithProgress(ctx, func(progress loader.Progress) {
		status.Store(new(describeProgress(progress)))
		if bars == nil {
			bars = mpb.New(mpb.WithOutput(a.stderr), mpb.WithWidth(32))
			bar = bars.AddBar(0,
				mpb.PrependDecorators(decor.Name(diag.Line(tool)+" ")),
				mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *status.Load() })),
			)
			// A total that is set afterwards does not end the bar when it is reached.
			bar.SetTotal(barSteps, false)
		}
		if progress.Total > 0 {
			bar.SetCurrent(int64(barSteps * min(max(progress.Done/progress.Total, 0), 1)))
		}
	})
	return ctx, func() {
		if bars != nil {
			bar.Abort(true)
			bars.Wait()
		}
	}
}

func describeProgress(progress loader.Progress) string {
	count := fmt.Sprintf("%.10g", progress.Done)
	if progress.Total > 0 {
		count += fmt.Sprintf(" of %.10g", progress.Total)
	}
	return count + " " + diag.Line(progress.Message)
}

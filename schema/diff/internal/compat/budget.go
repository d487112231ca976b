package compat

// A Budget bounds the work on one manifest's schemas. It counts steps and not time, so that
// a verdict is the same on every machine. The zero value is a full budget.
type Budget struct{ used int }

const (
	// maxTotalSteps is some seconds' worth.
	maxTotalSteps = 1_000_000
	// One proof, which references and alternatives can make exponential, gets baseSteps
	// and stepsPerPart for each part of its two schemas.
	baseSteps, stepsPerPart = 60_000, 20
	// perStep is how many parts, values or bytes make one step, where each takes only a look.
	perStep = 64
)

// spend counts steps, and reports whether the budget is gone.
func (b *Budget) spend(steps int) bool {
	b.used += steps
	return b.used > maxTotalSteps
}

// spent counts a step of the proof that looks at so many things, and reports whether there is no room for it.
func (pr *prover) spent(things int) bool {
	steps := 1 + things/perStep
	pr.steps += steps
	limit := baseSteps + stepsPerPart*(len(pr.from.parts)+len(pr.to.parts))
	pr.gaveUp = pr.gaveUp || pr.steps > limit || pr.budget.spend(steps)
	return pr.gaveUp
}

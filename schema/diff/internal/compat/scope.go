package compat

// A scope is every old part that may judge a value, in any branch. All branches of a union share one,
// so what follows from it is worked out once.
type scope struct {
	set
	number int
	below  map[step]*scope
	silent map[string]bool
}

func (pr *prover) scopeOf(s set) *scope {
	id := s.id()
	if pr.scopes[id] == nil {
		pr.scopes[id] = &scope{set: s, number: len(pr.scopes) + 1, below: map[step]*scope{}, silent: map[string]bool{}}
	}
	return pr.scopes[id]
}

// id is 0 for no scope.
func (s *scope) id() int {
	if s == nil {
		return 0
	}
	return s.number
}

func (pr *prover) scopeBelow(s *scope, to step) *scope {
	if s.below[to] == nil {
		pr.spent(len(s.set))
		s.below[to] = pr.scopeOf(pr.mayJudge(s.set, to))
	}
	return s.below[to]
}

func (pr *prover) silentOn(s *scope, key string) bool {
	if _, known := s.silent[key]; !known {
		pr.spent(len(s.set))
		s.silent[key] = pr.saysNothingOf(s.set, key)
	}
	return s.silent[key]
}

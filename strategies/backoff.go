package strategies

import "ctxbench/agents"

// retryAfter is the usual first wait after an unusable summary, in messages.
const retryAfter = 6

// A backoff spaces the tries of a summary that keeps failing. It is part of a memo, and a success resets it to zero.
// Each try reads a longer backlog, so a fixed wait would make the cost quadratic in the history. Doubling keeps it linear.
type backoff struct {
	Failures int `json:"failures,omitempty"` // in a row
	RetryAt  int `json:"retry_at,omitempty"` // the log's length from which to try again
}

// ready reports whether the wait is over at that length of the log.
func (b backoff) ready(length int) bool { return length >= b.RetryAt }

// failed returns the backoff after one more failure. The first wait is that many messages.
func (b backoff) failed(t agents.Thread, first int) backoff {
	if !b.ready(len(t.Log)) { // an urgent try, which does not lengthen the wait
		return b
	}
	return backoff{Failures: b.Failures + 1, RetryAt: len(t.Log) + first<<b.Failures}
}

package journal

import (
	"strings"

	"ctxbench/agents/llm"
)

// The purposes of a call.
const (
	Turn      = "turn"
	Probe     = "probe"
	Decide    = "decide"
	Summarize = "summarize"
	Recall    = "recall"
	Embed     = "embed" // its request's messages are the texts
	Judge     = "judge"
	Teach     = "teach" // a teacher reviews another run's episode
	Check     = "check" // the harness's own test of a server: preflight, control or truncation
)

// A Call is one request, and what came of it.
type Call struct {
	Purpose  string  `json:"purpose"`
	Request  Request `json:"request"`
	Scripted bool    `json:"scripted,omitempty"`
	Given    bool    `json:"given,omitempty"` // its reply is from another episode or from a teacher, and nothing was sent
	Sent     bool    `json:"sent,omitempty"`  // neither scripted nor stopped at the context window

	Model     string `json:"model,omitempty"` // that it was sent to
	MaxTokens int    `json:"max_tokens,omitempty"`
	// Key is the same for the same request, to the same model, at the same place in the same episode.
	Key      string `json:"key,omitempty"`
	Replayed bool   `json:"replayed,omitempty"` // copied from an earlier attempt, which paid for it
	Reused   bool   `json:"reused,omitempty"`   // copied from another run, which paid for it

	// Marked is set for a recorded program's call to a model that caches only at its marks: the tokens up to the last of them.
	Marked *int `json:"marked,omitempty"`
	// ReasoningLost is the blocks of reasoning that an edit kept out of this request, and of no earlier one in the episode.
	ReasoningLost int `json:"reasoning_lost,omitempty"`

	Reply            int        `json:"reply,omitempty"`   // a message; 0 if scripted or failed
	Copy             *Reply     `json:"copy,omitempty"`    // of a paid reply, in case the journal is damaged
	Vectors          []int      `json:"vectors,omitempty"` // lines; the reply to an embed call
	Reasoning        string     `json:"reasoning,omitempty"`
	CutOff           bool       `json:"cut_off,omitempty"`
	Refused          bool       `json:"refused,omitempty"` // the model declined to write a summary
	CompletionTokens int        `json:"completion_tokens,omitempty"`
	Usage            *llm.Usage `json:"usage,omitempty"` // set whenever the server answered
	LatencyMS        float64    `json:"latency_ms,omitempty"`
	QueuedMS         float64    `json:"queued_ms,omitempty"`
	WaitingMS        float64    `json:"waiting_ms,omitempty"`
	Retries          []string   `json:"retries,omitempty"` // the error of each attempt that was to be retried
	Wasted           llm.Bill   `json:"wasted,omitzero"`   // what the server reported for those
	Lost             int        `json:"lost,omitempty"`    // attempts whose replies never came
	Error            string     `json:"error,omitempty"`
	Overflow         bool       `json:"overflow,omitempty"` // the error is an overflow
	Unserved         []string   `json:"unserved,omitempty"` // the parts of the request that the mock could not act on

	// Verdict follows as an event of its own, so that a reply is safe before it is judged.
	Verdict *Verdict `json:"verdict,omitempty"`

	found [][]float32 // the vectors of a call that was salvaged
}

// A Sending is an attempt about to go out. If the process is killed, it is the
// only record of a request that may be billed.
type Sending struct {
	Model     string `json:"model"`
	Tokens    int    `json:"tokens"`
	MaxTokens int    `json:"max_tokens"`
}

// A Verdict says whether a server read a call's whole prompt, and answered it.
type Verdict struct {
	Call   int    `json:"call,omitempty"`
	Key    string `json:"key,omitempty"` // the call's, in case the journal is damaged
	Cut    bool   `json:"cut,omitempty"`
	Method string `json:"method,omitempty"` // a truncation.Method
	Empty  bool   `json:"empty,omitempty"`  // the reply is empty by the server's fault
	Error  string `json:"error,omitempty"`  // of either, or of a check that failed
}

// Unchecked is the Method of a verdict that no check could support.
const Unchecked = "unchecked"

// Whole reports whether the server is known to have read the whole prompt.
func (c *Call) Whole() bool { return c.Verdict != nil && c.Verdict.Error == "" }

// Usable reports whether the call's reply can be replayed for the same request.
func (c *Call) Usable() bool {
	return c.Sent && c.Key != "" && c.Error == "" && (c.Verdict == nil || !c.Verdict.Cut && !c.Verdict.Empty)
}

// PreflightKey starts the key of a preflight check.
const PreflightKey = "preflight-"

// Preflight reports whether the call checked, before a run paid for others, that a model takes the run's settings.
func (c *Call) Preflight() bool { return strings.HasPrefix(c.Key, PreflightKey) }

// Failure returns why the call gave nothing to use, or "".
func (c *Call) Failure() string {
	if c.Error == "" && c.Verdict != nil {
		return c.Verdict.Error
	}
	return c.Error
}

// Bill returns what a server reported to this run for all attempts at the call.
// An answer that could not be used was still paid for.
func (c *Call) Bill() llm.Bill {
	switch {
	case c.Reused:
		return llm.Bill{}
	case c.Usage == nil:
		return c.Wasted
	}
	return c.Usage.Bill(c.Request.Tokens, c.CompletionTokens).Plus(c.Wasted)
}

// A Request is the first Keep messages of call number Base, and then Add.
type Request struct {
	System int   `json:"system,omitempty"`
	Tools  int   `json:"tools,omitempty"`
	Base   int   `json:"base,omitempty"`
	Keep   int   `json:"keep,omitempty"`
	Add    []int `json:"add,omitempty"`
	Tokens int   `json:"tokens"`
	Note   bool  `json:"note,omitempty"` // as in llm.Prompt

	last *prefix // set on reading
}

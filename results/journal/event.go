// Package journal owns the append-only record of a run: one file of JSON lines
// for each scenario, shared by its episodes. Every line of text and every
// rendered message is stored once, and any request can be rebuilt.
package journal

import (
	"image"

	"ctxbench/agents/llm"
)

// Version is the format of the files that this package starts. Format 1 has no compressed form, runs of
// lines or pieces of memos, and such a file keeps its format when it is appended to.
const Version = 2

// A record is one line of a file. Exactly one of its fields is set. Lines,
// messages, tool lists, calls and episodes are each numbered from 1, in order.
type record struct {
	Header  *Header  `json:"header,omitempty"`
	Line    *string  `json:"line,omitempty"`
	Message *message `json:"message,omitempty"`
	Toolset *toolset `json:"toolset,omitempty"`
	Start   *attempt `json:"start,omitempty"`
	Event
}

// A Header opens a file, and says what holds for all of its episodes.
type Header struct {
	Version   int        `json:"version"`
	Suite     string     `json:"suite"`
	Scenario  string     `json:"scenario"`
	Questions []Question `json:"questions"`
	Task      *Task      `json:"task,omitempty"`
	Log       *AgentLog  `json:"log,omitempty"`
	// CheckRules is the version of the rules that made a replay's checks.
	CheckRules int `json:"check_rules,omitempty"`
}

// A Question is a probe as the scenario gives it.
type Question struct {
	Step         int      `json:"step"`
	ID           string   `json:"id"`
	Category     string   `json:"category,omitempty"`
	Text         string   `json:"text"`
	Expect       []string `json:"expect,omitempty"`
	Reject       []string `json:"reject,omitempty"`
	Unanswerable bool     `json:"unanswerable,omitempty"`
	Evidence     []string `json:"evidence,omitempty"`
	// Quotes are the indexes of the evidence that also counts when edited. Older journals have none.
	Quotes []int `json:"quotes,omitempty"`
	// Rule is the scenario's rule for grading it, and Grader that rule's name in the rows.
	Rule     string `json:"rule,omitempty"`
	Grader   string `json:"grader,omitempty"`
	Rubric   bool   `json:"rubric,omitempty"`   // Expect describes a good answer, so only a judge can score one
	Ungraded bool   `json:"ungraded,omitempty"` // only an outside grader can score it
	// Reuse marks a replay's check, of any category. It is not asked and has no
	// score: its evidence is looked for in the main thread's last request.
	Reuse bool `json:"reuse,omitempty"`
	// Age is the tokens of script since its oldest evidence was last stated.
	Age *int `json:"age,omitempty"`
}

type message struct {
	Role        llm.Role      `json:"role"`
	Lines       []int         `json:"lines"`
	Name        string        `json:"name,omitempty"`
	Calls       []toolCall    `json:"calls,omitempty"`
	CallID      string        `json:"call_id,omitempty"`
	Kind        llm.Kind      `json:"kind,omitempty"`
	Date        string        `json:"date,omitempty"`
	Instruction []int         `json:"instruction,omitempty"`
	From        []int         `json:"from,omitempty"`
	Parts       []messagePart `json:"parts,omitempty"`
	Images      int           `json:"images,omitempty"`
	ImageSizes  []image.Point `json:"image_sizes,omitempty"`
	Joins       []llm.Join    `json:"joins,omitempty"`      // only read
	JoinSizes   []int         `json:"join_sizes,omitempty"` // the bytes, tokens and images of each join
	Reasoning   *reasoning    `json:"reasoning,omitempty"`
	Phase       string        `json:"phase,omitempty"`
	Tokens      int           `json:"tokens,omitempty"` // set for a rendered message only
}

// reasoning holds its texts as lines, since several messages repeat them.
type reasoning struct {
	llm.Reasoning
	TextLines []int `json:"text_lines,omitempty"`
	DataLines []int `json:"data_lines,omitempty"`
}

type messagePart struct {
	Type  llm.PartType `json:"type"`
	Lines []int        `json:"lines"`
}

type toolCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments []int  `json:"arguments"`
	Extra     string `json:"extra,omitempty"`
}

type toolset struct {
	Tools  []llm.Tool `json:"tools"`
	Tokens int        `json:"tokens"`
}

// A Start names an episode. A later start with the same names is a new attempt
// at it, and takes its place.
type Start struct {
	Model    string `json:"model"`
	Strategy string `json:"strategy"`
	Budget   int    `json:"budget,omitempty"` // 0 where it is ignored
	Trial    int    `json:"trial"`
}

type attempt struct {
	Start
	Build string `json:"build,omitempty"`
	ID    string `json:"id,omitempty"` // lets a merge recognise an attempt that it has seen
}

// Branch is which thread of an episode an event belongs to. With the step, it
// names a fork.
type Branch int

// The branches.
const (
	Main      Branch = iota
	GroupFork        // the compaction before a group of probes
	ProbeFork
	Grading // what a later grader does with a probe's answer
)

// An Event is one thing that happened in an episode. One field after Branch is set.
// peekEvent reads its JSON by position, so Episode, Step and Branch must stay first, in that order.
type Event struct {
	Episode int    `json:"episode,omitempty"`
	Step    int    `json:"step,omitempty"` // the scenario's, from 0
	Branch  Branch `json:"branch,omitempty"`

	Heard   int      `json:"heard,omitempty"` // a message from the scenario
	Said    int      `json:"said,omitempty"`  // a message from the model or the harness
	Edit    *Edit    `json:"edit,omitempty"`
	Discard Discard  `json:"discard,omitempty"`
	Reopen  bool     `json:"reopen,omitempty"`
	Sending *Sending `json:"sending,omitempty"` // on reading, it is kept only if no call follows
	Call    *Call    `json:"call,omitempty"`
	Verdict *Verdict `json:"verdict,omitempty"` // on reading, it joins its call
	Use     *Use     `json:"use,omitempty"`
	Lesson  *Lesson  `json:"lesson,omitempty"`
	Answer  *Answer  `json:"answer,omitempty"`
	Grade   *Grade   `json:"grade,omitempty"` // on reading, it joins its answer
	End     *End     `json:"end,omitempty"`
}

// Discard is what the person threw away.
type Discard string

// What can be discarded.
const (
	LastReply Discard = "reply"
	LastTurn  Discard = "turn"
	History   Discard = "history" // by a replayed agent's own compaction
)

// An Edit is a strategy's change to the view.
type Edit struct {
	Splices    []Splice    `json:"splices,omitempty"`
	Memo       string      `json:"memo,omitempty"` // a Thread may store it as MemoPieces, so read it with MemoAfter
	MemoPieces []MemoPiece `json:"memo_pieces,omitempty"`
	Once       bool        `json:"once,omitempty"`
	Searched   bool        `json:"searched,omitempty"`
	Compaction bool        `json:"compaction,omitempty"`
	Reason     string      `json:"reason"`
	Before     int         `json:"before"` // the request's tokens without the splices
	After      int         `json:"after"`
}

// A Splice puts messages in the place of view[Start:End].
type Splice struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	With  []int  `json:"with,omitempty"`
	Why   string `json:"why,omitempty"`
}

// Cause is why a probe came out as it did.
type Cause string

// The causes.
const (
	Correct      Cause = "correct"
	Dropped      Cause = "dropped"
	Rewritten    Cause = "rewritten"
	NotRetrieved Cause = "not_retrieved"
	Misread      Cause = "misread"
	Unknown      Cause = "unknown"
	Overflowed   Cause = "overflow"
	Capped       Cause = "step_cap" // a task's agent never answered
	Failed       Cause = "error"
)

// An Answer is the outcome of the probe at its event's step.
type Answer struct {
	Text       string  `json:"text,omitempty"`
	Score      float64 `json:"score,omitempty"`
	Correct    bool    `json:"correct,omitempty"`
	Kept       bool    `json:"kept,omitempty"`
	Unverified bool    `json:"unverified,omitempty"`
	Cause      Cause   `json:"cause"`
	Loss       *Loss   `json:"loss,omitempty"`
	Error      string  `json:"error,omitempty"`

	// Share is the share of the pieces of evidence that were kept. Older journals lack it.
	Share *float64 `json:"share,omitempty"`
	// HasAnswer says whether a request with unverified evidence had the answer's words. It is nil if none were looked for.
	HasAnswer *bool `json:"has_answer,omitempty"`

	Grader   string  `json:"grader,omitempty"`
	Unscored bool    `json:"unscored,omitempty"` // the grader has no rule for such a question
	Bare     *string `json:"bare,omitempty"`     // the part of Text that is graded, if that is not all of it
	IfWrong  *Miss   `json:"if_wrong,omitempty"` // set unless Cause and Loss are those of a wrong answer
	Doubt    *Doubt  `json:"doubt,omitempty"`    // set if the evidence of a probe was unverified
	Work     *Work   `json:"work,omitempty"`

	history *history // set on reading, if a grade follows
}

// A Loss names the edit after which no visible message held a piece of evidence.
type Loss struct {
	Evidence int    `json:"evidence"` // its index in the question
	Step     int    `json:"step"`
	Branch   Branch `json:"branch,omitempty"`
	Why      string `json:"why"`
}

// Status is how an episode ended.
type Status string

// The statuses.
const (
	OK       Status = "ok"
	Overflow Status = "overflow"
	MaxSteps Status = "max_steps"
	Error    Status = "error"
	Skipped  Status = "skipped" // a teacher made no edit to continue from
)

// An End closes an episode.
type End struct {
	Status Status `json:"status"`
	Error  string `json:"error,omitempty"`
	// Finished is false when an error or a stop cut the main thread short.
	Finished bool `json:"finished,omitempty"`
	// Overflowed is true when an overflow ended the main thread.
	Overflowed bool `json:"overflowed,omitempty"`
	// The strategy's own time, without its waits for models: on the history, with what it does before probes, and on the probes' questions.
	StrategyMS      float64 `json:"strategy_ms,omitempty"`
	ProbeStrategyMS float64 `json:"probe_strategy_ms,omitempty"`
}

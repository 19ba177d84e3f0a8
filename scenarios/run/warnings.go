package run

import (
	"fmt"
	"strings"
	"sync"

	"ctxbench/results"
)

// A warningLog logs the warnings that arise while a run is prepared and played, and keeps them for run.json.
// It is safe for concurrent use.
type warningLog struct {
	logf  func(format string, args ...any)
	mu    sync.Mutex
	texts []string
}

func (w *warningLog) add(format string, args ...any) { w.filter("warning: "+format, args...) }

// filter logs any message, and keeps it if it is a warning.
func (w *warningLog) filter(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	w.logf("%s", message)
	if text, ok := strings.CutPrefix(message, "warning: "); ok {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.texts = append(w.texts, text)
	}
}

func (w *warningLog) addTo(run *results.Run) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, text := range w.texts {
		run.Warn(results.OfHistory, text)
	}
}

// StoreLostRun is the warning of a run whose store lost it before it was collected.
const StoreLostRun = "the workers' store lost the run. Any calls that had not been collected are paid for again, and the first payment is in neither the bill nor the caps"

// WarnOfBill logs and keeps a reason why the run's bill may be short.
func (p *Plan) WarnOfBill(text string) {
	p.Config.Monitor.Logf("warning: %s", text)
	p.Run.Warn(results.OfBill, text)
}

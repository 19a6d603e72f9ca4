package status

import (
	"fmt"
	"time"
)

// The causes of an exit.
const (
	// ExitBySignal is an orderly stop, with exit 0.
	ExitBySignal = "signal"
	// ExitByError is exit 2, which needs a person.
	ExitByError = "error"
	// ExitToRestart is a failure after which the process lets go of the lake, and starts again by itself.
	ExitToRestart = "restart"
	// ExitUnknown is the end of a process that gave no reason.
	ExitUnknown = "unknown"
)

// Exit says why the service is not running.
type Exit struct {
	Cause   string `json:"cause"`
	Reason  string `json:"reason"`
	Remedy  string `json:"remedy"`
	Process string `json:"process"`
	// Time is zero where the cause is unknown.
	Time time.Time `json:"time,omitzero"`
}

// AddExit gives the report an exit, with its remedy. Any but an orderly stop is also the first problem.
func (r *Report) AddExit(exit Exit) {
	const start = "start the service again (`daybook run`)"
	problem := Problem{About: AboutService}
	switch exit.Cause {
	case ExitBySignal:
		exit.Remedy = start
	case ExitByError:
		problem.What = "exited 2: " + exit.Reason
		exit.Remedy = "do as that says, then " + start
	case ExitToRestart:
		problem.What = "failed: " + exit.Reason
		exit.Remedy = "remove the cause; while its process runs, Daybook keeps starting again from its last checkpoint"
	default:
		problem.What = exit.Reason
		exit.Remedy = "look in its log and the kernel's, as for a lack of memory, then " + start + "; it goes on from its last checkpoint"
	}
	r.LastExit = &exit
	if exit.Cause != ExitBySignal {
		problem.Remedy = exit.Remedy
		r.Problems = append([]Problem{problem}, r.Problems...)
	}
}

// describe leaves to the problem what that says.
func (e *Exit) describe() string {
	if e.Cause == ExitUnknown {
		return e.Process + " gave no reason"
	}
	when := e.Time.Local().Format(time.RFC3339)
	if e.Cause == ExitBySignal {
		return fmt.Sprintf("%s, %s: %s; to go on, %s", when, e.Process, e.Reason, e.Remedy)
	}
	return fmt.Sprintf("%s, %s: an error", when, e.Process)
}

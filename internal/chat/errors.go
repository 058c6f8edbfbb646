package chat

import (
	"fmt"
	"time"
)

// RateLimitError says that the service did nothing, and wants a pause.
type RateLimitError struct {
	RetryAfter time.Duration // 0 if it did not say
}

func (e *RateLimitError) Error() string {
	return fmt.Sprintf("the service asks for a pause of %v", e.RetryAfter)
}

// FatalError says that nothing will work until the operator acts, as with a bad token.
type FatalError struct {
	Reason string // names the cause and the cure
}

func (e *FatalError) Error() string { return e.Reason }

// RefusedError says that the service will never take this one request: the message was deleted,
// say, or we were removed from the conversation.
type RefusedError struct {
	Reason string
}

func (e *RefusedError) Error() string { return e.Reason }

package feishu

import "slices"

const (
	codeChatTooFast  = 230020
	codeTooLong      = 230025
	codeStillSending = 230049
	codeBadCard      = 230099
	codeAppTooFast   = 99991400
	codeMonthlyQuota = 99991403
)

// passes reports whether a fault is the service's own, and worth another try: it is busy, or had an internal error.
func passes(code int) bool {
	return slices.Contains([]int{1, 1500, 1503, 1000040343, codeStillSending}, code)
}

func blamesToken(code int) bool {
	return slices.Contains([]int{99991661, 99991663, 99991664, 99991665, 99991671}, code)
}

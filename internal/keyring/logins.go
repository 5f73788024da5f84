package keyring

import (
	"regexp"

	"github.com/kac-project/kac/internal/plan"
)

var loginLine = regexp.MustCompile(`^[^:\x00-\x1f]+:[^\x00-\x1f]+[\r\n]*$`)

// strayMarks finds what `echo` leaves on Windows, and `USER: PASSWORD`. A password may hold them, so they are no fault.
var strayMarks = regexp.MustCompile(`^[ "']|^[^:]*( :|: )| [\r\n]*$`)

// checkLogins makes nothing: only the user knows a password.
func (s *folderPass) checkLogins() {
	for _, host := range s.plan.Logins {
		name := plan.LoginFile(host)
		if !s.has(name) {
			s.fault(name, "missing; write USER:PASSWORD for %s in it", host)
		} else if login, read := s.readSecret(name); read && !loginLine.Match(login) {
			s.fault(name, "it must hold one line, USER:PASSWORD")
		} else if read && strayMarks.Match(login) {
			s.warn(name, "machines send its spaces or quotes as part of the login; remove any that the registry does not expect")
		}
	}
}

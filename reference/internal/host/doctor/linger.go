package doctor

// checkLinger is HD1's warning (HST-18). A person can turn linger on at any time, so every run looks.
func (d *Doctor) checkLinger() (findings []Finding) {
	for _, p := range d.people {
		if p.Lingers() {
			findings = append(findings, warning(hd1, "linger_enabled", "systemd runs user services for %s, and no revocation ends them", p.Name).
				of(p.Name).mend("loginctl disable-linger %s && loginctl terminate-user %[1]s", p.Name))
		}
	}
	return findings
}

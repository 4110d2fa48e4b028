package screen

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	maxNotification = 1024 // bytes of a title or a body
	// A notification of kitty's takes up to three sequences.
	notificationBurst, notificationsPerSecond = 30, 3
)

var (
	// To ConEmu and its followers, OSC 9 with a number is a command, and one of those runs a program.
	conEmuCommand  = regexp.MustCompile(`^\d+(;|$)`)
	notificationID = regexp.MustCompile(`^[\w+.-]{1,64}$`)
)

// notification writes an OSC 9, 99 or 777 anew as plain text, or returns nothing if it is no notification.
func notification(number, payload string) string {
	switch number {
	case "9":
		if text := notificationText(payload); text != "" && !conEmuCommand.MatchString(text) {
			if '0' <= text[0] && text[0] <= '9' {
				text = " " + text
			}
			return "9;" + text
		}
	case "777":
		if rest, ok := strings.CutPrefix(payload, "notify;"); ok {
			title, body, _ := strings.Cut(rest, ";")
			return "777;notify;" + notificationText(title) + ";" + notificationText(body)
		}
	case "99":
		return kittyNotification(payload)
	}
	return ""
}

// kittyNotification keeps the title and the body. It leaves out icons, sounds, buttons, and all that asks for an answer.
func kittyNotification(payload string) string {
	metadata, text, _ := strings.Cut(payload, ";")
	keys := map[string]string{"p": "title"}
	for pair := range strings.SplitSeq(metadata, ":") {
		key, value, _ := strings.Cut(pair, "=")
		keys[key] = value
	}
	switch keys["p"] {
	case "title", "body":
	case "icon", "buttons": // it may be the part that completes the notification
		keys["p"], text = "body", ""
	default:
		return ""
	}
	if keys["e"] == "1" {
		decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
		if err != nil {
			return ""
		}
		text = string(decoded)
	}
	kept := "p=" + keys["p"]
	if keys["d"] == "0" {
		kept += ":d=0"
	}
	if notificationID.MatchString(keys["i"]) {
		kept += ":i=" + keys["i"]
	}
	return fmt.Sprintf("99;%s;%s", kept, notificationText(text))
}

func notificationText(text string) string {
	text = Text(strings.Join(strings.Fields(text[:min(len(text), 2*maxNotification)]), " "))
	for len(text) > maxNotification {
		_, last := utf8.DecodeLastRuneInString(text)
		text = text[:len(text)-last]
	}
	return text
}

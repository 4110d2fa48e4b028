package peer

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Reveals reports whether text holds the beginning of a random secret: as it is, or as a log spells bytes.
func Reveals(text, secret string) bool {
	b := []byte(secret[:min(len(secret), 14)])
	numbers := strings.Trim(fmt.Sprintf("%d", b), "[]")
	spellings := []string{
		string(b), hex.EncodeToString(b), fmt.Sprintf("%X", b), fmt.Sprintf("% x", b),
		numbers, strings.ReplaceAll(numbers, " ", ","), strings.ReplaceAll(numbers, " ", ", "),
	}
	for skipped := range 3 { // what comes before it decides where the groups of base64 begin
		whole := b[skipped:][:(len(b)-skipped)/3*3]
		spellings = append(spellings, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
	}
	return slices.ContainsFunc(spellings, func(spelling string) bool { return strings.Contains(text, spelling) })
}

package identity

import (
	"net/http"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/jws"
)

const accessTokenType = "at+jwt"

var errTokenExpired = refuse(http.StatusUnauthorized, api.CodeTokenExpired, "", "the access token has expired; refresh it")

// accessClaims are the claims of IDN-1.
type accessClaims struct {
	Iss protocol.ID `json:"iss"`
	Aud protocol.ID `json:"aud"`
	Sub protocol.ID `json:"sub"`
	Sid protocol.ID `json:"sid"`
	Did protocol.ID `json:"did"`
	Jti protocol.ID `json:"jti"`
	Iat int64       `json:"iat"`
	Exp int64       `json:"exp"`
	Cnf struct {
		Jkt string `json:"jkt"`
	} `json:"cnf"`
}

// expired allows no leeway: the server's own clock set the time.
func (c accessClaims) expired() bool { return time.Now().Unix() >= c.Exp }

func (s *Service) issueTokens(c Caller, refreshToken string) (api.Tokens, error) {
	now, lifetime := time.Now().Unix(), int64(s.cfg.Auth.AccessTokenTTL/time.Second)
	claims := accessClaims{
		Iss: s.keys.Instance, Aud: s.keys.Instance, Sub: c.UserID, Sid: c.LoginID, Did: c.DeviceID,
		Jti: protocol.NewID(), Iat: now, Exp: now + lifetime,
	}
	claims.Cnf.Jkt = c.jkt
	kid, key := s.keys.Signer()
	text, err := jws.Sign(key, jws.Header{Typ: accessTokenType, Kid: kid}, claims)
	return api.Tokens{
		UserID: c.UserID, DeviceID: c.DeviceID, LoginID: c.LoginID,
		AccessToken: text, ExpiresIn: lifetime, RefreshToken: refreshToken,
	}, err
}

// verifyAccessToken leaves the expiry to its caller, since a revoked login is the first thing to say.
func (s *Service) verifyAccessToken(text string) (claims accessClaims, err error) {
	object, err := jws.Parse(text)
	if err != nil || object.Header.Typ != accessTokenType ||
		protocol.DecodeJSON(object.Payload, &claims) != nil || claims.Iss != s.keys.Instance {
		return accessClaims{}, errNoCredential
	}
	key, found := s.keys.JWKS().Find(object.Header.Kid)
	if !found { // retired, and a refresh mends that
		return accessClaims{}, errTokenExpired
	}
	if object.Verify(key) != nil {
		return accessClaims{}, errNoCredential
	}
	return claims, nil
}

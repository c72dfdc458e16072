package rest

import "net/http"

func checkAgainstDescription(*http.Request, answer) {}

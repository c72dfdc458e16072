package builtins

// These are what the error expression of a connector returns: a context with the function's name and its arguments.
func init() {
	defineConnectorError("bpmnError", "errorCode, errorMessage?, variables?")
	defineConnectorError("jobError", "errorMessage, variables?, retries?, retryBackoff?")
	defineConnectorError("ignoreError", "variables?")
}

func defineConnectorError(name, parameters string) {
	var s *signature
	s = define(name+"("+parameters+")", func(_ *Run, arguments []Value) (Value, bool) {
		result := &Context{}
		result.Set("errorType", name)
		for i, argument := range arguments {
			result.Set(s.parameters[i], argument)
		}
		return result, true
	})
}

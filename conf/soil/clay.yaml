# @package _global_
# Wet clay, whose strength hardly grows with pressure. Its keys are in crm/ and scm/.

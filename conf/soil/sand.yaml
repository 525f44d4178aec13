# @package _global_
# Dense, slightly damp sand. Its keys are in crm/ and scm/.

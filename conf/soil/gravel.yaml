# @package _global_
# Angular gravel. Its keys are in crm/ and scm/.

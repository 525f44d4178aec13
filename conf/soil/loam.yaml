# @package _global_
# A firm field. Its keys are in crm/ and scm/.

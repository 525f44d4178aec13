# @package _global_
# The soil of the published dataset. Its keys are in crm/ and scm/.

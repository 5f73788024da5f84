package kac

#Addons: {}

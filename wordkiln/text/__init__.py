"""The text pipeline that training and queries share."""

enum class Mode : char { Off, On };
Mode mode;
